// Objects and elements that are made in a loop, with a few that break the pattern. Prints every
// reference from them as "SOURCE FIELD TARGET", and then "ready".
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Numbered { public int id; }
class Leaf : Numbered { }
class Note : Numbered { }
class Row : Numbered { public Row previous; public Leaf never, leaf, seldom; }
struct Pair { public Leaf left; public long between; public Row right; }

static class Regular {
    const int Count = 20000;
    static readonly Row[] rows = new Row[2 * Count];
    static readonly Pair[] pairs = new Pair[Count];
    static readonly ConditionalWeakTable<Leaf, Note> notes = new ConditionalWeakTable<Leaf, Note>();

    static void Fill(Random random) {
        Func<bool> breaks = () => random.Next(2000) == 0;
        for (int i = 0; i < Count; i++)
            rows[i] = new Row { id = i, leaf = new Leaf { id = Count + i } };
        GC.Collect();
        for (int i = 0; i < Count; i++) {
            rows[i].previous = breaks() ? null : rows[breaks() ? random.Next(Count) : i / 2];
            rows[i].seldom = breaks() ? new Leaf { id = 2 * Count + i } : null;
            pairs[i] = new Pair { left = breaks() ? null : rows[i].leaf, right = rows[Count - 1 - i] };
        }
        notes.Add(rows[Count / 2].leaf, new Note());
        // These leave holes in their blocks.
        for (int i = 1000; i < 1500; i += 7)
            rows[i].leaf = pairs[i].left = null;
    }

    static void Print(object source, string field, Numbered target) {
        if (target != null)
            Console.WriteLine("{0} {1} {2}", source, field, target.id);
    }

    static void Main(string[] args) {
        var filler = new Thread(() => Fill(new Random(int.Parse(args[0]))));
        filler.Start();
        filler.Join();
        GC.Collect();
        var young = new Leaf { id = 3 * Count };
        GCHandle.Alloc(young, GCHandleType.Pinned); // so that it stays in the nursery
        rows[Count - 500].leaf = pairs[700].left = young;
        for (int i = 0; i < Count; i++) {
            Print(i, "previous", rows[i].previous);
            Print(i, "leaf", rows[i].leaf);
            Print(i, "seldom", rows[i].seldom);
            Print("Row[]", "[" + i + "]", rows[i]);
            Print("Pair[]", "[" + i + "].left", pairs[i].left);
            Print("Pair[]", "[" + i + "].right", pairs[i].right);
        }
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
