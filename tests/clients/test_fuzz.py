"""A brief run of each libFuzzer target, from nothing and with a fixed seed."""

import os

from support.harness import TESTS, TestCase, run, tool


class Fuzz(TestCase):
    def test_every_target(self):
        tool("clang")
        targets = sorted((TESTS / "fuzz").glob("*.c"))
        self.assertTrue(targets)
        for target in targets:
            done = run(TESTS.parent / "scripts" / "fuzz", target.stem, "-seed=1", "-runs=20000",
                       env={**os.environ, "BRISK_BUILD_DIR": str(self.folder)})
            self.assertIn("Done 20000 runs", done.stderr)
