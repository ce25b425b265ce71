// A heap with everything in it that could mislead a reader of Boehm's. Each request makes one such
// thing, and the program alone says when there is a collection.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Traps {
    // Each has references, or is named for having none, since the two lie in blocks of other kinds.
    class Kept { public object next; }
    class Dropped { public object next; }
    class Crowded { public object next; public long a, b, c, d, e; }
    class Fresh { public object next; }
    class Spare { public object next; public long a, b, c, d, e, f, g, h, i; }
    class Freed { public object next; public long a, b, c, d, e, f, g, h, i, j, k, l, m; }
    class Empty { }
    class Ghost { public long number; }
    class Finalizable { ~Finalizable() { } }
    class Garbage { public object next; }
    class Link { public Link next; }
    struct Half { public long number; }

    // Held, or not, by a number alone.
    class ByStatic { public long a, b; }
    class ByPadding { }
    class ByWideObject { }
    class ByStructArray { }
    class ByRecord { }
    class ByLocal { }
    class NotByTypedObject { }
    class NotByLongArray { }
    class Both { }

    class Typed { public object next; public long number; }
    struct Pair { public object next; public long number; }
    unsafe struct Filler { public fixed long words[70]; }
    // Its reference lies past the reach of a descriptor.
    [StructLayout(LayoutKind.Explicit)]
    class Wide {
        [FieldOffset(0)] public long number;
        [FieldOffset(8)] public Filler filler;
        [FieldOffset(568)] public object last;
    }

    static unsafe class Program {
        [DllImport("__Internal")] static extern void GC_disable();
        [DllImport("__Internal")] static extern void GC_enable();
        [DllImport("__Internal")] static extern long* GC_malloc(long size);
        [DllImport("__Internal")] static extern long* GC_malloc_atomic(long size);
        [DllImport("__Internal")] static extern void GC_free(long address);
        [DllImport("__Internal")] static extern long GC_get_unmapped_bytes();
        [DllImport("__Internal")] static extern long GC_get_gc_no();
        [DllImport("__Internal")] static extern void GC_enable_incremental();
        [DllImport("__Internal")] static extern void GC_set_full_freq(int partial);
        [DllImport("__Internal")] static extern void GC_set_time_limit_ns(long limit);
        [DllImport("__Internal")] static extern void GC_start_incremental_collection();
        [DllImport("__Internal")] static extern int GC_collect_a_little();
        [DllImport("libc")] static extern int getchar();

        static readonly List<object> kept = new List<object>();
        static long number, padding, both;
        static Wide wide;
        static Pair[] pairs;
        static Typed typed;
        static long[] numbers;
        static Link list;
        [ThreadStatic] static object perThread;
        [ContextStatic] static object perContext;

        // The addresses are in an array without references, which the collector does not scan.
        static readonly long[] watchedAt = new long[40000];
        static readonly GCHandle[] watched = new GCHandle[watchedAt.Length];
        static int watchedCount;

        static long Watch(object target) {
            watched[watchedCount] = GCHandle.Alloc(target, GCHandleType.Weak);
            return watchedAt[watchedCount++] = Driver.AddressOf(target);
        }

        static T Watched<T>(T target) {
            Watch(target);
            return target;
        }

        static string Addresses(bool onlySurvivors) {
            var addresses = new List<string>();
            for (int i = 0; i < watchedCount; i++)
                if (!onlySurvivors || watched[i].Target != null)
                    addresses.Add(watchedAt[i].ToString());
            return "[" + string.Join(",", addresses.ToArray()) + "]";
        }

        static void Collect() {
            GC_enable();
            GC.Collect();
            GC_disable();
        }

        static void MakeOldObjects() {
            for (int i = 0; i < 3000; i++) {
                kept.Add(new Kept());
                new Dropped();
            }
            // So few die that their blocks are not worth sweeping.
            for (int i = 0; i < 5000; i++) {
                var each = new Crowded();
                if (i % 50 != 0)
                    kept.Add(each);
            }
            for (int i = 0; i < 300; i++)
                kept.Add(new Finalizable());
            for (int i = 0; i < 100; i++)
                kept.Add(new Empty());
            // The rest of its block stays on this thread's free list.
            Driver.Resident("spare", () => {
                for (int i = 0; i < 100; i++)
                    kept.Add(new Spare());
                perThread = new Kept();
                Driver.Block();
            });
            perContext = new Kept();
            // Those that are kept stop the free blocks from joining into one, and so being used again.
            for (int i = 0; i < 6; i++) {
                numbers = new long[1 << 18];
                kept.Add(new byte[1 << 20]);
            }
            numbers = null;
        }

        // A page that was set aside with its old bytes, and an array whose length is not stored yet.
        static void MakeLeftovers() {
            var ghost = new Ghost();
            var halves = new Half[1];
            kept.Add(ghost);
            kept.Add(halves);
            GC_malloc_atomic(4095)[0] = *(long*)Driver.AddressOf(ghost);
            foreach (long size in new[] { 100, 10000 }) {
                long* array = GC_malloc_atomic(size);
                array[0] = *(long*)Driver.AddressOf(halves);
                array[1] = array[2] = 0;
                array[3] = 1 << 30;
            }
        }

        // Frees the first and the last, so that their list leads from one block to another.
        static void MakeLongFreeList() {
            var all = new Freed[200];
            for (int i = 0; i < all.Length; i++)
                all[i] = new Freed();
            kept.Add(all);
            foreach (int i in new[] { 0, all.Length - 1 }) {
                long address = Driver.AddressOf(all[i]);
                all[i] = null;
                GC_free(address);
            }
        }

        static void MakeNewObjects() {
            for (int i = 0; i < 5000; i++)
                kept.Add(Watched(new Fresh()));
            for (int i = 0; i < 2000; i++)
                Watch(new Garbage { next = Watched(new Garbage()) });
            Watch(new byte[20000]);
            kept.Add(Watched(new object[5000]));
        }

        static long passed;

        static void Hold(long hidden) {
            long* words = stackalloc long[2];
            words[0] = ~hidden + 8;
            words[1] = passed;
            passed = 0;
            Driver.Block();
        }

        static void MakeNumbers() {
            number = Watch(new ByStatic()) + 21;
            padding = Watch(new ByPadding()) + 24;
            wide = new Wide { number = Watch(new ByWideObject()), last = Watched(new Kept()) };
            pairs = new Pair[3];
            pairs[1].number = Watch(new ByStructArray());
            pairs[2].next = Watched(new Kept());
            typed = new Typed { number = Watch(new NotByTypedObject()) };
            numbers = new[] { Watch(new NotByLongArray()) };
            var twice = Watched(new Both());
            kept.Add(new Typed { next = new Typed { next = twice } });
            both = pairs[0].number = Driver.AddressOf(twice);

            long* first = GC_malloc(24), second = GC_malloc(24);
            first[1] = (long)second;
            second[2] = Watch(new ByRecord());
            passed = (long)first;
            long hidden = ~Watch(new ByLocal());
            Driver.Resident("holder", () => Hold(hidden));
        }

        // Without write barriers the program must not go on, so this thread never answers again.
        static void StopInTheMiddleOfMarking() {
            for (int i = 0; i < 300000; i++)
                list = new Link { next = list };
            var output = Console.OpenStandardOutput();
            byte[] answer = { (byte)'1', (byte)'\n' };
            Collect();
            GC_enable();
            GC_enable_incremental();
            GC_set_full_freq(0);
            GC_set_time_limit_ns(1000);
            GC_start_incremental_collection();
            answer[0] += (byte)GC_collect_a_little();
            output.Write(answer, 0, answer.Length);
            getchar();
        }

        static string Answer(string request) {
            switch (request) {
            case "old": MakeOldObjects(); break;
            case "leftovers": MakeLeftovers(); break;
            case "free list": MakeLongFreeList(); break;
            case "new": MakeNewObjects(); break;
            case "numbers": MakeNumbers(); break;
            case "collect": Collect(); break;
            case "watched": return Addresses(false);
            case "survivors": return Addresses(true);
            case "mark": StopInTheMiddleOfMarking(); break;
            }
            return Driver.Json("collections", GC_get_gc_no(), "unmapped", GC_get_unmapped_bytes());
        }

        static void Main() {
            GC_disable();
            Driver.Serve(Answer);
        }
    }
}
