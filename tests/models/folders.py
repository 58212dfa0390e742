"""The folder for each entry of the catalogue."""

from catalogue import VISION
from conversions import converted_folder
from exports import random_vision_folder
from families import cached_decoder_folder, family_folder, pretrained_folder
from modules import modules_folder
from spellings import spelling_folder

WRITERS = {
    "cached": cached_decoder_folder,
    "family": family_folder,
    "modules": modules_folder,
    "pretrained": pretrained_folder,
    "prompt": lambda name, exporter: cached_decoder_folder(name, exporter, past=0, length=5),
    "spelling": spelling_folder,
    "vision": lambda name, exporter: random_vision_folder(name, exporter, VISION[name]),
}


def folder_of(export):
    folder = WRITERS[export.kind](export.name, export.exporter)
    return converted_folder(folder, export.conversion) if export.conversion else folder
