"""The packages in build/deb/ install on a minimal Debian, and there they do the main job."""

import json
import platform
import re
import subprocess
import unittest

import harness
from access.common import tool
from access.residents import LINK, LINKS, RESIDENTS
from test_install import WAIT_AT_EXIT

PACKAGES = sorted((harness.SOURCE_DIR / "build/deb").glob("*.deb"))
IN_ROOT = 'mount --rbind /proc "$0/proc" && exec chroot "$0" "$@"'


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = harness.scratch_dir() / "root"
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        subprocess.run([harness.SOURCE_DIR / "scripts/debian-root", cls.root, "--variant=apt",
                        "--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount",
                        "--include=pkgconf", *(f"--include={each}" for each in PACKAGES), release],
                       check=True)

    def inside(self, *command):
        return ["unshare", "--mount", "sh", "-c", IN_ROOT, self.root, *command]

    def pinspect(self, *arguments):
        return json.loads(tool(*self.inside("pinspect", "--json", *arguments)))

    def test_there_are_three_with_their_manuals(self):
        self.assertEqual([each.name.split("_")[0] for each in PACKAGES],
                         ["libtenure-dev", "libtenure2", "pinspect"])
        for path in ("man/man1/pinspect.1.gz", "man/man3/tenure.3.gz", "doc/pinspect/README.md",
                     "bash-completion/completions/pinspect"):
            self.assertTrue((self.root / "usr/share" / path).exists(), path)

    def test_a_program_on_either_library_is_inspected(self):
        page = (harness.SOURCE_DIR / "docs/embedding-libtenure.md").read_text()
        folder = self.root / "tmp"
        (folder / "cells.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
        (folder / "wait.c").write_text(WAIT_AT_EXIT)
        for linking, option in ([], []), (["-static"], ["--static"]):
            with self.subTest(linking):
                flags = tool(*self.inside("pkg-config", "--cflags", "--libs", *option, "tenure"))
                tool("cc", f"--sysroot={self.root}", "-O2", *linking, "cells.c", "wait.c", "-o",
                     "cells", *flags.split(), cwd=folder)
                with harness.Fixture(*self.inside("/tmp/cells")) as cells:
                    self.assertEqual(cells.read_line(), "10000 cells")
                    with open(f"/proc/{cells.pid}/maps") as maps:
                        self.assertEqual("libtenure.so.2" in maps.read(), not linking)
                    paths = self.pinspect(*cells.live, "why", "Cell")["paths"]
                self.assertEqual(
                    sum(path["count"] for path in paths if path["root"]["name"] == "list"), 10000)

    def test_mono_is_inspected(self):
        with RESIDENTS["mono"]() as program:
            classes = self.pinspect(*program.live, "histogram")["classes"]
        self.assertEqual([each["count"] for each in classes if each["name"] == LINK], [LINKS])


if __name__ == "__main__":
    harness.main()
