"""Native memory, with owners and without."""

from corpus.case import Case


def native(ways, kind, *words, **more):
    return Case(f"native: {ways}", "tests/native/Native.cs", ways.split(), kind, words, **more)


CASES = [
    native("keep", "native", "Studio.Picture", "Studio.Gallery.pictures", "pixels", quick=True),
    native("addresses", "native", "System.IntPtr[]", "Studio.Gallery.addresses"),
    native("drop", "native", "dead objects of Studio.Picture"),
    native("lose", "native", "250 blocks of 30", "Canvas.Paint calls Studio.Libc.new_surface",
           quick=True),
    native("dispose lose", "native", "no live object"),
    native("fragment", "native", "has been freed"),
    native("mmap", "native", "not from malloc", "Studio.Libc.mmap"),
    native("dispose", None, quick=True),
    native("reserve", None),
    native("arena", None, note=["Studio.Gallery.arena"]),
    native("map", None),
    native("plant scatter", None),
]
