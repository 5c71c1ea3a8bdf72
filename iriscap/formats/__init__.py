"""Image files, videos, iris records and recorded bursts."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, ["images", "iso", "iso_kinds", "recording", "records", "video"]
)
