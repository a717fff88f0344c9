"""Fit SBML models, find drifting parameters, grow signalling networks and recover transcription rates."""

import lazy_loader

from sbmlkit.garbage import rare_collections

__version__ = "0.3.0"

# __init__.pyi lists the public names. Each is imported on first use, so that `import sbmlkit` is instant.
_import_name, __dir__, _public = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = rare_collections()(_import_name)
__all__ = [name for name in _public if name != "open"]  # a star import must not hide the built-in
