"""The models of the sweep, with the settings that each needs beyond those of every tiny model."""

from typing import NamedTuple

STAGES = {"depths": [1, 1], "hidden_sizes": [8, 16], "num_stages": 2, "patch_size": 4}
SWIN = {"depths": [2, 1], "num_heads": [2, 4], "embed_dim": 8, "window_size": 4, "patch_size": 4}
BACKBONE = {
    "model_type": "resnet",
    "depths": [1, 1, 1],
    "hidden_sizes": [8, 16, 32],
    "embedding_size": 8,
    "layer_type": "basic",
    "out_indices": [1, 2, 3],
}
DETECTOR = {"head": "ForObjectDetection", "backbone_config": BACKBONE, "num_queries": 6}
SEGMENTER = {"head": "ForSemanticSegmentation", "num_labels": 5}
WAVEFORM = {
    "conv_dim": [16, 16],
    "conv_kernel": [10, 8],
    "conv_stride": [8, 6],
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
PYRAMID = {
    "num_encoder_blocks": 2,
    "depths": [1, 1],
    "hidden_sizes": [8, 16],
    "num_attention_heads": [1, 2],
}
LATENT = {"kv_lora_rank": 16, "q_lora_rank": 16, "qk_rope_head_dim": 8, "qk_nope_head_dim": 8}

# For families whose fused attention the dynamo exporter cannot take apart.
EAGER = {"attn_implementation": "eager"}

TEXT_ENCODERS = {
    "albert": {},
    "bert": {"num_hidden_layers": 2},
    "big_bird": {"attention_type": "original_full"},
    "convbert": {},
    "deberta": {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "deberta-v2": {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["c2p"]},
    "distilbert": {"dim": 32, "n_heads": 4, "n_layers": 1},
    "electra": {},
    "esm": {"vocab_size": 100, "pad_token_id": 0, "position_embedding_type": "rotary"},
    "funnel": {"block_sizes": [1, 1], "architectures": ["FunnelModel"]},
    "longformer": {"attention_window": 4},
    "mobilebert": {"intra_bottleneck_size": 16},
    "modernbert": {"num_hidden_layers": 2, "local_attention": 4},
    "mpnet": {},
    "nystromformer": {},
    "roberta": {},
    "roformer": {},
    "squeezebert": {},
    "xlm": {"n_heads": 4, "n_layers": 1},
    "xlnet": {},
}

DECODERS = {
    "bloom": {},
    "codegen": {},
    "cohere": {},
    "deepseek_v3": LATENT | {"v_head_dim": 8, "num_key_value_heads": 4},
    "falcon": {},
    "gemma2": {"num_hidden_layers": 2},
    "gemma3_text": {},
    "gpt2": {},
    "gpt_bigcode": {},
    "gpt_neo": {"num_layers": 2, "attention_types": [[["global", "local"], 1]], "window_size": 4},
    "gpt_neox": {},
    "gpt_oss": {},
    "gptj": {},
    "llama": {"num_hidden_layers": 2},
    "mistral": {},
    "mixtral": {},
    "mpt": {"n_heads": 4, "n_layers": 1},
    "olmo2": {},
    "opt": {},
    "phi": {},
    "phi3": {},
    "qwen2": {},
    "qwen3": {},
    "qwen3_moe": {},
    "stablelm": {},
}

OTHERS = {
    # Recurrent.
    "mamba": {"state_size": 4},
    "mamba2": {"state_size": 4, "num_heads": 8, "n_groups": 2, "chunk_size": 4},
    "rwkv": {"num_hidden_layers": 2, "attention_hidden_size": 32},
    # An encoder and a decoder.
    "bart": {},
    "longt5": {"local_radius": 2},
    "m2m_100": {},
    "marian": {},
    "pegasus": {},
    "t5": EAGER,
    # Vision.
    "beit": EAGER | {"use_relative_position_bias": True},
    "clip": {},
    "convnextv2": STAGES,
    "dinov2": {},
    "focalnet": {"depths": [1, 1], "embed_dim": 8, "patch_size": 4},
    "levit": {"hidden_sizes": [16, 32, 48], "depths": [1] * 3, "image_size": 64, "patch_size": 16},
    "mobilevit": {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "patch_size": 2},
    "poolformer": PYRAMID,
    "siglip": {},
    "swin": SWIN | EAGER,
    "swinv2": SWIN,
    "timesformer": {"num_frames": 2},
    "videomae": {"num_frames": 4},
    "vit": {},
    # Segmentation, depth and detection.
    "deformable_detr": DETECTOR | {"decoder_layers": 2},
    "detr": DETECTOR,
    "glpn": PYRAMID | {"head": "ForDepthEstimation", "decoder_hidden_size": 8},
    "rt_detr": DETECTOR | {"encoder_hidden_dim": 32, "decoder_in_channels": [32] * 3},
    "segformer": PYRAMID | SEGMENTER | {"decoder_hidden_size": 16},
    "upernet": SEGMENTER
    | {"backbone_config": BACKBONE, "use_auxiliary_head": False, "pool_scales": [1, 2]},
    "yolos": {"head": "ForObjectDetection", "image_size": [48, 48], "num_detection_tokens": 4},
    # Speech.
    "hubert": WAVEFORM,
    "moonshine": {"encoder_num_hidden_layers": 1, "decoder_num_hidden_layers": 1},
    "sew": WAVEFORM,
    "wav2vec2": WAVEFORM,
    "wav2vec2-conformer": WAVEFORM | EAGER,
    "wavlm": WAVEFORM,
    "whisper": {"num_mel_bins": 8, "max_source_positions": 20},
}

TRANSFORMERS = TEXT_ENCODERS | DECODERS | OTHERS

# Their exports hold only for the length, or the batch, that the exporter saw.
FIXED_LENGTH = {"funnel", "longformer", "mamba", "mamba2", "rwkv"}
FIXED_BATCH = {"longformer"}

# Small networks of timm and torchvision, and the size of their images.
VISION = {
    "timm/test_byobnet": 160,
    "timm/test_convnext2": 64,
    "timm/test_efficientnet_evos": 64,
    "timm/test_efficientnet_gn": 64,
    "timm/test_mambaout": 64,
    "timm/test_nfnet": 64,
    "timm/test_resnet": 64,
    "timm/test_vit3": 160,
    "timm/edgenext_xx_small": 64,
    "timm/efficientvit_b0": 64,
    "timm/ghostnet_050": 64,
    "timm/pvt_v2_b0": 64,
    "torchvision/deeplabv3_mobilenet_v3_large": 64,
    "torchvision/mnasnet0_5": 64,
}

MODULES = "activations arithmetic reductions movement windows sampling norms_and_losses sequences"

PRETRAINED_HEADS = {
    "distilbert/distilgpt2": "ForCausalLM",
    "google/vit-base-patch16-224": "ForImageClassification",
    "openai/whisper-tiny": "ForSpeechSeq2Seq",
}

EXPORTERS = ("torchscript", "dynamo")

QUANTISED = ["dynamic", "qdq", "qoperator"]
CONVERSIONS = ["f16", *QUANTISED]
BLOCK_CONVERSIONS = ["nbits", "nbits8", "qdq4"]  # Of MatMul, which the vision networks lack.

# onnxruntime rounds activations where Frit does not: between f16 operators, and inside an LSTM.
COARSE = {"f16", "fused", "lstm"}

CONVERTED = [
    ("family", "bert"),
    ("family", "convnextv2"),
    ("family", "segformer"),
    ("family", "t5"),
    ("family", "vit"),
    ("family", "wav2vec2"),
    ("cached", "gpt2"),
    ("cached", "llama"),
    ("vision", "timm/test_efficientnet_gn"),
]


class Export(NamedTuple):
    kind: str
    name: str
    exporter: str
    conversion: str = ""

    def __str__(self):
        return "-".join(filter(None, self))


UNEXPORTABLE = {
    # The exporter fails.
    Export("cached", "cohere", "torchscript"),
    Export("cached", "mpt", "dynamo"),
    Export("family", "longformer", "dynamo"),
    Export("family", "moonshine", "torchscript"),
    Export("family", "whisper", "torchscript"),
    Export("family", "xlnet", "dynamo"),
    # It writes an invalid model, which onnxruntime and Frit both refuse.
    Export("family", "cohere", "torchscript"),
    Export("family", "mamba", "torchscript"),
    Export("family", "mamba2", "torchscript"),
}


def sweep():
    return [export for export in all_exports() if export not in UNEXPORTABLE]


def all_exports():
    kinds = {
        "family": TRANSFORMERS,
        "cached": DECODERS,
        "vision": VISION,
        "modules": MODULES.split(),
    }
    for exporter in EXPORTERS:
        yield Export("modules", f"only_{exporter}", exporter)
        for kind, names in kinds.items():
            yield from (Export(kind, name, exporter) for name in names)
    for kind, name in CONVERTED:
        conversions = CONVERSIONS + ([] if kind == "vision" else BLOCK_CONVERSIONS)
        for index, conversion in enumerate(conversions):
            yield Export(kind, name, EXPORTERS[1 - index % 2], conversion)
        yield Export(kind, name, "dynamo-23")  # With Attention and RMSNormalization as operators.
    yield Export("modules", "sequences", "torchscript", "lstm")
    yield from (Export("family", name, "torchscript", "fused") for name in ("bert", "gpt2", "vit"))
    yield from (Export("prompt", name, "torchscript") for name in ("gpt2", "llama"))
