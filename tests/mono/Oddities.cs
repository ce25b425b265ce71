// Sound heaps at the edges of Mono's rules: elements of no size, arrays of very many dimensions,
// and an old object that only a pointer into the padding of its slot keeps.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Sequential)]
struct Empty { }
struct Deep { public int value; }
struct Padded { public byte value; }
class After { }

static unsafe class Oddities {
    static readonly List<object> kept = new List<object>();
    static int highestRank;

    static Padded[] padded;
    static WeakReference watcher;
    static long pastTheEnd;

    static string Populate() {
        kept.Add(new Empty[5]);
        kept.Add(new Empty[2, 3]);
        foreach (int rank in new[] { 32, 33, 255 }) {
            var lengths = new int[rank];
            for (int i = 0; i < rank; i++)
                lengths[i] = 1;
            try {
                kept.Add(Array.CreateInstance(typeof(Deep), lengths));
                highestRank = rank;
            } catch (SystemException) { // only Mono 4.8 goes beyond the standard
            }
        }
        for (int i = 0; i < 1000; i++)
            kept.Add(new After());
        return "";
    }

    static string MakePadded() {
        padded = new Padded[1000];
        watcher = new WeakReference(padded);
        return "";
    }

    static string DropPadded() {
        fixed (Padded* first = padded)
            pastTheEnd = (long)(first + padded.Length);
        padded = null;
        return "";
    }

    static void HoldPadding() {
        long* slot = stackalloc long[1];
        *slot = pastTheEnd;
        Driver.Block();
    }

    static void Main() {
        Driver.Isolated(MakePadded);
        GC.Collect();
        GC.Collect();
        Driver.Isolated(DropPadded);
        Driver.Resident("holder", HoldPadding);
        GC.Collect();
        Driver.Isolated(Populate);
        Driver.Serve(request => Driver.Json("rank", highestRank,
                                            "alive", watcher.IsAlive ? "true" : "false"));
    }
}
