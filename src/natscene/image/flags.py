"""The flags that an image hands on to every result."""

FLAG_MEANINGS = {
    "assumed_encoding": "No encoding was declared, so one was assumed; set encoding to change it.",
    "gaps": "Some pixels are missing.",
    "jpeg": "The image was stored as JPEG or shows its 8-pixel blocks, which can bend the slope.",
}
