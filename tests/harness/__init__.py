"""What the end-to-end tests share. A test file ends with `harness.main()`."""

from .build import (boehm_mono, build_dir, compile_c, compile_csharp, compile_tenure,
                    compile_with_roslyn, mono_runtimes, SOURCE_DIR)
from .command import PINSPECT, query, run, unique_keys
from .fixture import Fixture, gdb
from .runner import main, require, scratch_dir, seed, unavailable

__all__ = [
    "Fixture", "PINSPECT", "SOURCE_DIR", "boehm_mono", "build_dir", "compile_c", "compile_csharp",
    "compile_tenure", "compile_with_roslyn", "gdb", "main", "mono_runtimes", "query", "require",
    "run", "scratch_dir", "seed", "unavailable", "unique_keys",
]
