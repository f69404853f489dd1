"""What each release showed and stored keeps working.

A release's folder was made from its own commit, and is never renewed: 0.1.0 is 5fbd8c2, and 0.2.0 is 5294322.
"""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))
