"""Running out of descriptors, threads or memory, and assemblies that are loaded many times."""

from resource import RLIMIT_NOFILE

from corpus.case import Case

SMALL_HEAP = {"MONO_GC_PARAMS": "max-heap-size=36m"}


def case(way, kind, *words, files=4096, **more):
    return Case(f"limits: {way}", "tests/limits/Limits.cs", [way], kind, words,
                limits={RLIMIT_NOFILE: files}, **more)


CASES = [
    case("Descriptors.Sockets", "descriptors", "CLOSE_WAIT", "Limits.Descriptors.peers",
         "limit is 256", "Too many open files", files=256, quick=True),
    case("Descriptors.HalfClosed", "descriptors", "150 TCP sockets in CLOSE_WAIT",
         "Limits.Descriptors.peers", "Limits.Peer.socket", "limit is 4,096"),
    case("Descriptors.Responses", "descriptors", "CLOSE_WAIT", "Limits.Descriptors.responses",
         "HttpWebResponse"),
    case("Descriptors.Writers", "descriptors", "220 files", "Limits.Journal.writers",
         "System.IO.StreamWriter", "/logs.", files=256),
    case("Descriptors.Chain", "descriptors", "220 files", "Limits.Descriptors.chain", files=256),
    case("Descriptors.Undisposed", "descriptors", "System.IO.FileStream", "never disposed",
         "/settings"),
    case("Descriptors.Burst", "descriptors", "Limits.Descriptors.Burst", "Too many open files",
         "limit is 256", files=256),
    case("Descriptors.Pipes", "descriptors", "56 pipes", "Limits.Descriptors.children",
         "System.Diagnostics.Process", files=72),
    case("Descriptors.Watchers", "descriptors", "28 inotify", "Limits.Descriptors.watchers",
         files=38, since=(6,)),
    case("Descriptors.Native", "descriptors", "no managed object", "limit is 256", files=256),
    case("Descriptors.Growing", "descriptors", "Limits.Journal.writers", "more than at the first",
         options=["--seconds", "1"], busy=True, also=["leak"]),
    case("Descriptors.Steady", None, note=["220 files"], options=["--seconds", "1"], busy=True),
    case("Descriptors.Server", None, note=["150 TCP sockets in ESTABLISHED"], quick=True),
    case("Descriptors.Disposed", None, files=256),

    case("Threads.Timers", "threads", "220 of", "Limits.Threads.Poll"),
    case("Threads.Waiters", "threads", "220 of", "Limits.Threads.Wait", quick=True),
    case("Threads.Loggers", "threads", "220 of", "Limits.Threads.Drain"),
    case("Descriptors.ThreadForEachClient", None, note=["220 of"]),
    case("Threads.Pools", None, note=["a pool", "Limits.Threads.Work"]),

    case("Assemblies.Reloaded", "assemblies", "Job", "60 times from bytes", since=(6,),
         quick=True),
    case("Assemblies.Scripts", "assemblies", "120 generated", "Script_"),
    case("Assemblies.Compiled", "assemblies", "200 generated"),
    case("Assemblies.Serializers", "assemblies", "Microsoft.GeneratedCode", "XmlSerializer"),
    case("Assemblies.Plugins", None),

    case("Memory.Upload", "out-of-memory", "Limits.Memory.Send", "MemoryStream", "36.0 MiB",
         env=SMALL_HEAP, quick=True),
    case("Memory.Full", "out-of-memory", "Limits.Memory.cache", "36.0 MiB", env=SMALL_HEAP,
         also=["leak"]),
    case("Memory.NearlyFull", "out-of-memory", "Limits.Memory.cache", "36.0 MiB", env=SMALL_HEAP,
         also=["leak"]),
    case("Memory.AddressSpace", "out-of-memory", "Limits.Memory.Decode", "8.0 GiB"),
    case("Memory.Pretended", None, note=["Limits.Memory.Refuse"]),
    case("Memory.Garbage", None, env=SMALL_HEAP),
    case("Memory.Unthrown", None),
]
