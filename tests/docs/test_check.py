"""The checker accepts a right page, and names each kind of mistake. E2C_BUILD is the build."""

import os
import tempfile
import unittest
from pathlib import Path

import check

BUILD = Path(os.environ["E2C_BUILD"])
LICENCE = "<!-- from: LICENSE -->\n"


def block(language, code, marker=""):
    return f"{marker}```{language}\n{code}\n```\n"


RIGHT = [
    "# A `title`\n[here](#a-title) and `x[i](y)`\n",
    block("text", "  MIT License\n...\nSOFTWARE.", LICENCE),
    block("c", "#include <e2c/e2c.h>\nint main(void) { return !e2c_version(); }"),
    block("ini", "steps = 100", "<!-- file: run.ini -->\n"),
    block("sh", "test -s run.ini\nfalse || true\n! false\nsh -c 'exit 3'"),
    block("sh", "false\nmake -j2 demo\ne2c train rover steps=1e9 env.agents=4", "<!-- slow -->\n"),
]

WRONG = [
    ("[gone](gone.md)", "does not exist"),
    ("[gone](#gone)", "no heading"),
    (block("text", "MIT", LICENCE), "does not hold"),
    (block("text", "SOFTWARE.\n...\nMIT License", LICENCE), "does not hold"),
    (block("c", "e2c_version();"), "no whole program"),
    (block("c", "int main(void) { int unused; }"), "unused"),
    (block("c", "int main(void) { return 1; }"), "exit status 1"),
    (block("sh", "false\ntrue"), "exit status 1"),
    (block("sh", "false && true\ntrue"), "exit status 1"),
    (block("sh", "sh -c 'exit 3'\nfalse | cat"), "exit status 1"),
    (block("sh", "echo apt-get install make"), "installs"),
    (block("sh", "echo apt-get install libunheard", "<!-- installs -->\n"), "libunheard"),
    (block("sh", "make unheard", "<!-- slow -->\n"), "no target unheard"),
    (block("sh", "e2c train rover stepz=1", "<!-- slow -->\n"), "stepz"),
    (block("ini", "stepz = 1"), "stepz"),
    (block("json", "{"), "Expecting"),
    (block("python", "print()"), "marker"),
]


class Checker(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        check.install(BUILD, cls.scratch / "prefix")

    def faults(self, text):
        page = self.scratch / "page.md"
        page.write_text(text)
        return check.faults(page, check.Reader(BUILD, self.scratch / "prefix", slow=False))

    def test_a_right_page_passes(self):
        self.assertEqual(self.faults("\n".join(RIGHT)), [])

    def test_each_mistake_is_named(self):
        for text, complaint in WRONG:
            with self.subTest(text):
                self.assertIn(complaint, "".join(self.faults(text)))


if __name__ == "__main__":
    unittest.main()
