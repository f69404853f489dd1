"""The refiners that a preset can list. Each is a frozen dataclass of its settings, with the method `refine`."""
