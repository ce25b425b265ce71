// Heaps that are extreme in one respect: `mono Shapes.exe SHAPE N`.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;
using System.Threading;

class Item { public long number; }
class Vertex { public Vertex a, b, c, d; }
class Triple<A, B, C> { }

static class Shapes {
    public static object[] kept, alsoKept;
    static readonly ManualResetEvent never = new ManualResetEvent(false);

    static void Keep(int count, Func<int, object> make) {
        kept = new object[count];
        for (int i = 0; i < count; i++) kept[i] = make(i);
    }

    static void Classes(int count) {
        Type[] parts = typeof(object).Assembly.GetExportedTypes()
            .Where(type => type.IsEnum).Take(100).ToArray();
        Keep(count, i => FormatterServices.GetUninitializedObject(typeof(Triple<,,>)
            .MakeGenericType(parts[i % 100], parts[i / 100 % 100], parts[i / 10000])));
    }

    // Each vertex refers to four others anywhere in the heap, and only the first has a root.
    static void Dense(int count) {
        var random = new Random(1);
        Keep(count, i => new Vertex());
        Func<Vertex> any = () => (Vertex)kept[random.Next(count)];
        foreach (Vertex vertex in kept) {
            vertex.a = any(); vertex.b = any(); vertex.c = any(); vertex.d = any();
        }
        Array.Clear(kept, 1, count - 1);
        Array.Resize(ref kept, 1);
    }

    static LinkedList<Item> Chain(int count) {
        return new LinkedList<Item>(Enumerable.Range(0, count / 2).Select(i => new Item { number = i }));
    }

    // Each vertex knows its parent. One child has a small subtree, and the other all the rest.
    static Vertex DeepTree(int count) {
        Vertex top = new Vertex(), at = top;
        for (int made = 1; made < count; made += 8, at = at.b) {
            at.a = FullTree(at, 3);
            at.b = new Vertex { c = at };
        }
        return top;
    }

    static Vertex FullTree(Vertex parent, int height) {
        var vertex = new Vertex { c = parent };
        if (height > 1) {
            vertex.a = FullTree(vertex, height - 1);
            vertex.b = FullTree(vertex, height - 1);
        }
        return vertex;
    }

    static Dictionary<string, Item> Table(int count) {
        return Enumerable.Range(0, count / 2).ToDictionary(i => "k" + i, i => new Item { number = i });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int depth, CountdownEvent arrived) {
        var local = new Item { number = depth };
        if (depth > 1) {
            long result = Descend(depth - 1, arrived);
            GC.KeepAlive(local); // so that it lives in a register, which the next frame saves
            return result;
        }
        arrived.Signal();
        never.WaitOne();
        return local.number;
    }

    static void Stacks(int threads, int depth) {
        var arrived = new CountdownEvent(threads);
        for (int i = 0; i < threads; i++)
            new Thread(() => Descend(depth, arrived), (256 << 10) + 256 * depth) { IsBackground = true }.Start();
        arrived.Wait();
    }

    static void Main(string[] args) {
        int count = int.Parse(args[1]);
        switch (args[0]) {
        case "instances": Keep(count, i => new Item { number = i }); break;
        case "shared": Keep(count, i => new Item { number = i }); alsoKept = (object[])kept.Clone(); break;
        case "dense": Dense(count); break;
        case "list": Keep(1, i => Chain(count)); break;
        case "tree": Keep(1, i => DeepTree(count)); break;
        case "dictionary": Keep(1, i => Table(count)); break;
        case "frames": Stacks(1, count); break;
        case "large": Keep(count, i => new byte[8200]); break;
        case "classes": Classes(count); break;
        case "handles": for (int i = 0; i < count; i++) GCHandle.Alloc(new Item { number = i }); break;
        case "threads": Stacks(count, 1); break;
        default: throw new ArgumentException("no such shape: " + args[0]);
        }
        Workload.Serve();
    }
}
