"""The recorded starts that the tests of several files open."""

from harness import FIXTURES

STARTS = FIXTURES / "starts"
LANGUAGE_MODEL = [STARTS / f"builds_a_language_model{end}.jitprobe.gz" for end in ("-fixed", "")]
