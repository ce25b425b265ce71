// `Churn.exe SEED` allocates, collects, and starts and ends threads for ever, around a live set
// that never changes. Any request answers with that set's counts, after checking it.
using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Churn {
    class Kept { public Kept next; public object payload; public int number; }
    class Moving { }
    class Garbage { public object other; }
    class Finalizable { ~Finalizable() { } }

    static class Program {
        const int KeptCount = 20000, MovingCount = 500;
        static readonly Kept[] kept = new Kept[KeptCount];
        static readonly object[] recent = new object[30000];
        // Replaced again and again, so that part of the live set is always young.
        static readonly Moving[] moving = new Moving[MovingCount];
        static long rounds;

        static object MakeGarbage(Random random) {
            int choice = random.Next(2000);
            if (choice == 0)
                return new object[1100 + random.Next(2000)];
            if (choice < 10)
                return new Finalizable();
            if (choice < 30)
                return new int[1 + random.Next(4), 1 + random.Next(4)];
            if (choice < 300)
                return new string('x', random.Next(200));
            if (choice < 600)
                return new byte[random.Next(500)];
            return new Garbage { other = kept[random.Next(KeptCount)] };
        }

        static void Work(Random random) {
            GCHandle pin = GCHandle.Alloc(new byte[64], GCHandleType.Pinned);
            for (int left = random.Next(20000); left > 0; left--) {
                object garbage = MakeGarbage(random);
                if (left % 4 == 0)
                    recent[random.Next(recent.Length)] = garbage;
                else if (left % 16 == 1)
                    kept[random.Next(KeptCount)].payload = garbage;
                else if (left % 64 == 2)
                    moving[random.Next(MovingCount)] = new Moving();
            }
            Array.Copy(recent, random.Next(20000), recent, random.Next(20000), random.Next(2000));
            pin.Free();
            if (random.Next(60) == 0)
                GC.Collect();
            Interlocked.Increment(ref rounds);
        }

        static void StartWorkers(Random random) {
            for (;;) {
                int seed = random.Next();
                var worker = new Thread(() => Work(new Random(seed))) { IsBackground = true };
                worker.Start();
                worker.Join();
            }
        }

        static string Report(string request) {
            for (int i = 0; i < KeptCount; i++)
                if (kept[i].number != i || kept[i].next != kept[i / 2])
                    throw new InvalidOperationException("the live set is damaged");
            return Driver.Json("kept", KeptCount, "moving", MovingCount, "rounds",
                               Interlocked.Read(ref rounds), "minor", GC.CollectionCount(0));
        }

        static void Main(string[] arguments) {
            for (int i = 0; i < KeptCount; i++) {
                kept[i] = new Kept { number = i };
                kept[i].next = kept[i / 2];
            }
            for (int i = 0; i < MovingCount; i++)
                moving[i] = new Moving();
            for (int i = 0; i < 2; i++) {
                var random = new Random(int.Parse(arguments[0]) / 2 + i);
                new Thread(() => StartWorkers(random)) { IsBackground = true }.Start();
            }
            Driver.Serve(Report);
        }
    }
}
