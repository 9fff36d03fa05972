"""Places in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES, SAMPLES = ROOT / "examples", ROOT / "tests" / "formats"
