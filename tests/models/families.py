"""Tiny random-weight models of the transformers library's families, and their inputs."""

import contextlib
import shutil

import huggingface_hub
import torch
import transformers

from catalogue import FIXED_BATCH, FIXED_LENGTH, PRETRAINED_HEADS, TRANSFORMERS
from exports import VOCABULARY, Outputs, cached, export, pictures, randomise, record, tokens

WIDTH, HEADS = 32, 4

# What the exporter sees, and then what the model is run with.
TRACED_BATCH, TRACED_LENGTH = 3, 12
BATCH, LENGTH = 2, 9

# Families have many names for the same few settings.
TINY = {
    WIDTH: "hidden_size d_model n_embd embedding_size emb_dim projection_dim word_embed_proj_dim"
    " pooler_hidden_size output_hidden_size image_size",
    48: "intermediate_size d_ff d_inner ffn_dim encoder_ffn_dim decoder_ffn_dim hidden_dim dff"
    " ffn_hidden_size moe_intermediate_size shared_expert_intermediate_size mlp_dim",
    HEADS: "num_attention_heads n_head num_heads encoder_attention_heads decoder_attention_heads"
    " num_experts num_local_experts n_routed_experts rotary_dim",
    2: "num_key_value_heads num_experts_per_tok",
    1: "num_hidden_layers num_layers n_layer encoder_layers decoder_layers num_decoder_layers",
    WIDTH // HEADS: "head_dim d_kv d_head patch_size",
    VOCABULARY: "vocab_size decoder_vocab_size",
    0: "pad_token_id",
    3: "bos_token_id eos_token_id decoder_start_token_id",
    64: "max_position_embeddings n_positions max_target_positions",
    5: "sliding_window",
}


def shrink(config):
    """The settings that make a family's default configuration tiny."""
    given = config.to_dict()
    settings = {
        name: number
        for number, names in TINY.items()
        for name in names.split()
        if isinstance(given.get(name), int)
    }
    for name in config.sub_configs:
        with contextlib.suppress(AttributeError):
            part = getattr(config, name)
            settings[name] = shrink(part) | {"model_type": part.model_type}
    return settings


def tiny_network(family, head="", **settings):
    settings = shrink(transformers.AutoConfig.for_model(family)) | settings
    config = transformers.AutoConfig.for_model(family, **settings)
    options = {"experts_implementation": "batched_mm"} if "num_experts_per_tok" in settings else {}
    return randomise(getattr(transformers, f"AutoModel{head}").from_config(config, **options))


def inputs_of(network, batch, length):
    config = network.config
    if hasattr(config, "vision_config"):
        return tokens(batch, length) | {"pixel_values": pictures(batch, WIDTH)}
    match network.main_input_name:
        case "pixel_values":
            size = getattr(config, "image_size", None)
            images = pictures(batch, size if isinstance(size, int) else 2 * WIDTH)
            frames = getattr(config, "num_frames", 0)
            video = images[:, None] * torch.rand(frames, 1, 1, 1)
            return {"pixel_values": video if frames else images}
        case "input_features":
            frames = 2 * config.max_source_positions
            inputs = {"input_features": torch.randn(batch, config.num_mel_bins, frames)}
        case "input_values":
            inputs = {"input_values": torch.randn(batch, 100 * length)}
        case _:
            inputs = tokens(batch, length)
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = tokens(batch, 5)["input_ids"]
    return inputs


def write_transformer(folder, network, exporter, batch, fixed_length=False):
    """Exported with dynamic axes, and run with other extents than the exporter saw."""
    network.config.use_cache = False
    example = inputs_of(network, TRACED_BATCH, TRACED_LENGTH)
    axes = {name: {0: "batch"} for name in example}
    for name in example.keys() & {"input_ids", "attention_mask", "input_values"}:
        axes[name] |= {} if fixed_length else {1: "length"}
    export(Outputs(network, list(example)), example, folder / "model.onnx", exporter, axes)
    record(folder, inputs_of(network, batch, TRACED_LENGTH if fixed_length else LENGTH))


class CachedDecoder(torch.nn.Module):
    """Takes each layer's past keys and values, and returns them with the new tokens' added."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, *inputs):
        input_ids, attention_mask, *past = inputs
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        positions = (attention_mask.cumsum(1) - 1).clamp(min=0)[:, -input_ids.shape[1] :]
        logits = self.network(
            input_ids, attention_mask=attention_mask, position_ids=positions, past_key_values=cache
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    def inputs(self, batch, past, length):
        """Later rows are padded on the left."""
        inputs = tokens(batch, past + length)
        inputs["attention_mask"] = inputs["attention_mask"].flip(1)
        whole = inputs["input_ids"]
        inputs["input_ids"] = whole[:, past:]
        with torch.no_grad():
            cache = self.network(whole, past_key_values=transformers.DynamicCache())
        for index, layer in enumerate(cache.past_key_values.layers):
            inputs[f"keys_{index}"] = layer.keys[:, :, :past].contiguous()
            inputs[f"values_{index}"] = layer.values[:, :, :past].contiguous()
        return inputs


def write_cached_decoder(folder, network, exporter, past, length):
    decoder = CachedDecoder(network).eval()
    example = decoder.inputs(TRACED_BATCH, 7, 4)
    axes = {name: {0: "batch", 2: "past"} for name in example}
    axes |= {"input_ids": {0: "batch", 1: "length"}, "attention_mask": {0: "batch", 1: "total"}}
    export(decoder, example, folder / "model.onnx", exporter, axes)
    record(folder, decoder.inputs(BATCH, past, length))


def family_folder(family, exporter):
    def write(folder):
        network = tiny_network(family, **TRANSFORMERS[family])
        batch = TRACED_BATCH if family in FIXED_BATCH else BATCH
        write_transformer(folder, network, exporter, batch, fixed_length=family in FIXED_LENGTH)

    return cached(f"{family}-{exporter}", write)


def cached_decoder_folder(family, exporter, past=11, length=1):
    def write(folder):
        network = tiny_network(family, "ForCausalLM", **TRANSFORMERS[family])
        write_cached_decoder(folder, network, exporter, past, length)

    return cached(f"{family}-after-{past}-{exporter}", write)


def write_published(folder, name):
    shutil.copy(huggingface_hub.hf_hub_download(name, "onnx/model.onnx"), folder)
    inputs = tokens(BATCH, LENGTH)
    record(folder, inputs | {"token_type_ids": torch.zeros_like(inputs["input_ids"])})


def pretrained_folder(name, exporter):
    def write(folder):
        if exporter == "published":
            write_published(folder, name)
            return
        network = getattr(
            transformers, f"AutoModel{PRETRAINED_HEADS.get(name, '')}"
        ).from_pretrained(name)
        is_text = network.main_input_name == "input_ids"
        write_transformer(folder, network, exporter, BATCH if is_text else 1)

    return cached(f"{name}-{exporter}", write)
