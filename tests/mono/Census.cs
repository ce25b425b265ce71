// A heap of known contents, with every kind of class name and every kind of GC descriptor.
//   allocate  adds a batch, and answers with the counts and bytes of all that is reachable
//   drop      makes the latest batch garbage, and answers likewise
//   shot      runs a full collection, answers, and allocates nothing until the next line comes
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Census {
    class Leaf { public long value; }
    class Run { public Leaf first, second; }
    struct Pair { public long number; public Leaf leaf; }
    class Bitmap { public Pair one, two; }
    struct Four { public Pair a, b, c, d; }
    struct Sixteen { public Four a, b, c, d; }
    struct Wide { public Sixteen a, b, c; }
    class Complex { public Wide wide; }
    struct References { public Leaf a, b; }
    unsafe struct Blob { public fixed byte bytes[2000]; }
    unsafe struct BigBlob { public fixed byte bytes[9000]; }
    class Huge { public BigBlob blob; public Leaf leaf; }
    class Box<T> { public T item; }
    class Outer<A> {
        public class Inner<B> { public A a; public B b; }
        public class Plain { }
    }
    class Größe { }
    enum Colour : byte { Red }

    class Batch {
        public readonly List<object> objects = new List<object>();
        public readonly Dictionary<string, long[]> tally = new Dictionary<string, long[]>();

        public void Count(string name, int size) {
            if (!tally.ContainsKey(name))
                tally[name] = new long[2];
            tally[name][0]++;
            tally[name][1] += (size + 7) / 8 * 8;
        }

        public void Add(int count, string name, int size, Func<object> make) {
            for (int i = 0; i < count; i++) {
                objects.Add(make());
                Count(name, size);
            }
        }

        // Held only by the slot that it is stored in, so that it shows whether that slot is traced.
        public Leaf Leaf() {
            Count("Census.Leaf", 24);
            return new Leaf();
        }
    }

    static class Program {
        static readonly List<Batch> batches = new List<Batch>();

        static Wide MakeWide(Batch batch) {
            var wide = new Wide();
            wide.a.a.a.leaf = batch.Leaf();
            wide.c.d.d.leaf = batch.Leaf();
            return wide;
        }

        static void AddPlainObjects(Batch b) {
            b.Add(1000, "Census.Run", 32, () => new Run { first = b.Leaf(), second = b.Leaf() });
            b.Add(300, "Census.Bitmap", 48,
                  () => new Bitmap { two = new Pair { leaf = b.Leaf() } });
            b.Add(40, "Census.Complex", 784, () => new Complex { wide = MakeWide(b) });
            b.Add(3, "Census.Huge", 9024, () => new Huge { leaf = b.Leaf() });
            b.Add(11, "Census.Pair", 32, () => new Pair { leaf = b.Leaf() });
            b.Add(12, "Census.Colour", 17, () => Colour.Red);
            b.Add(13, "Census.Größe", 16, () => new Größe());
            b.Add(14, "Census.Box<System.Int32>", 20, () => new Box<int>());
            b.Add(15, "Census.Box<Census.Box<System.String[]>>", 24,
                  () => new Box<Box<string[]>>());
            b.Add(16, "Census.Outer.Inner<System.Byte,Census.Leaf>", 32,
                  () => new Outer<byte>.Inner<Leaf> { b = b.Leaf() });
            b.Add(17, "Census.Outer.Plain<System.Object>", 16, () => new Outer<object>.Plain());
            b.Add(18, "System.Collections.Generic.List<Census.Größe>", 40,
                  () => new List<Größe>());
        }

        static unsafe void AddArrays(Batch b) {
            b.Add(21, "Census.Leaf[]", 56, () => new[] { b.Leaf(), null, b.Leaf() });
            b.Add(2, "Census.Leaf[]", 32 + 8 * 5000, () => {
                var large = new Leaf[5000];
                large[4999] = b.Leaf();
                return large;
            });
            b.Add(22, "Census.Pair[]", 64,
                  () => new[] { new Pair(), new Pair { leaf = b.Leaf() } });
            b.Add(23, "Census.References[]", 48, () => new[] { new References { b = b.Leaf() } });
            b.Add(24, "Census.Wide[]", 32 + 2 * 768, () => new[] { MakeWide(b), MakeWide(b) });
            b.Add(5, "Census.Blob[]", 32 + 3 * 2000, () => new Blob[3]);
            b.Add(25, "Census.Colour[]", 32 + 7, () => new Colour[7]);
            b.Add(26, "Census.Colour[,]", 32 + 16 + 16, () => new Colour[3, 5]);
            b.Add(27, "Census.Leaf[,,]", 32 + 64 + 24, () => {
                var cube = new Leaf[2, 2, 2];
                cube[1, 1, 1] = b.Leaf();
                return cube;
            });
            b.Add(28, "Census.Leaf[,][]", 40, () => new Leaf[1][,]);
            b.Add(29, "Census.Leaf[*]", 32 + 16 + 8,
                  () => Array.CreateInstance(typeof(Leaf), new[] { 2 }, new[] { 5 }));
            b.Add(30, "Census.Blob*[]", 48, () => new Blob*[2]);
        }

        static string Report() {
            var members = new List<object>();
            foreach (var entry in batches[0].tally)
                members.AddRange(new object[] {
                    entry.Key, Driver.Json("count", entry.Value[0] * batches.Count,
                                           "bytes", entry.Value[1] * batches.Count) });
            return Driver.Json(members.ToArray());
        }

        [DllImport("libc")]
        static extern unsafe long read(int file, byte* bytes, long size);
        [DllImport("libc")]
        static extern unsafe long write(int file, byte* bytes, long size);

        static unsafe string Shot() {
            byte newline = 10;
            // The first calls compile the wrappers, which allocates.
            write(1, &newline, 0);
            read(0, &newline, 0);
            GC.Collect();
            GC.WaitForPendingFinalizers();
            GC.Collect();
            write(1, &newline, 1);
            read(0, &newline, 1);
            Environment.Exit(0);
            return null;
        }

        static string Answer(string request) {
            if (request == "shot")
                return Shot();
            if (request == "drop") {
                batches.RemoveAt(batches.Count - 1);
            } else {
                batches.Add(new Batch());
                AddPlainObjects(batches[batches.Count - 1]);
                AddArrays(batches[batches.Count - 1]);
            }
            return Report();
        }

        public static void Main() {
            Console.OutputEncoding = new System.Text.UTF8Encoding(false);
            Driver.Serve(Answer);
        }
    }
}
