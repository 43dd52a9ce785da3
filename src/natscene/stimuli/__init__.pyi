from .derived import derive as derive
from .equated import equate as equate
from .generated import generate as generate
from .manifest import Manifest as Manifest
from .saving import Saving as Saving
