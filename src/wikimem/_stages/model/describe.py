"""What a picture shows, in the words of a model that can see."""

import base64
import io
from dataclasses import replace

from wikimem._models.shapes import TEXT, record
from wikimem._stages.model.prompting import Prompter

_LONGEST_SIDE = 1536


def describe(prompter: Prompter, data: bytes) -> str:
    """The model gets a smaller copy, without the file's metadata."""
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(copy := io.BytesIO(), "JPEG", quality=85)
    request = prompter.request("describe", "Describe this picture.", 500, record({"description": TEXT}))
    request = replace(request, picture=base64.b64encode(copy.getvalue()).decode())
    return prompter.model.json(request, lambda reply: str(reply["description"]))
