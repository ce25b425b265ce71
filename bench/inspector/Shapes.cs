// Heaps that are extreme in one respect: `mono Shapes.exe SHAPE N`.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;
using System.Threading;

class Item { public long number; }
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
