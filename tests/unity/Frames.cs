// What Unity's collector scans otherwise than stock Boehm does, in a program with a frame loop.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Frames {
    class Watched { }
    class Link { public Link next; }
    struct Pair { public long number; public object reference; }
    struct Nested { public int tag; public Pair first, second; }
    struct Eight { public Pair a, b, c, d; }
    struct Wide { public Eight a, b, c, d, e; }
    struct Wider { public Wide a, b; }
    class Holder { public Wide wide; }

    static class Program {
        const int Links = 200000, Handles = 2500;
        static readonly Dictionary<string, WeakReference> watched = new Dictionary<string, WeakReference>();
        static readonly Dictionary<string, string> addresses = new Dictionary<string, string>();
        static readonly ConditionalWeakTable<object, object> table = new ConditionalWeakTable<object, object>();
        static readonly List<object> kept = new List<object>();
        static readonly object gate = new object();
        [ThreadStatic] static object perThread;
        static Link chain;

        [DllImport("__Internal")] static extern int GC_collect_a_little();
        [DllImport("__Internal")] static extern void mono_gc_start_incremental_collection();
        [DllImport("__Internal")] static extern void mono_gc_set_max_time_slice_ns(long limit);

        static object Watch(string name) {
            var watch = new Watched();
            watched[name] = new WeakReference(watch);
            addresses[name] = Driver.Hex(watch);
            return watch;
        }

        static Pair Both(string place) {
            return new Pair { reference = Watch("reference in " + place),
                              number = Driver.AddressOf(Watch("number in " + place)) };
        }

        static string Fill() {
            kept.Add(new[] { new Pair(), Both("Pair[]") });
            kept.Add(new[,] { { new Pair(), Both("Pair[,]") } });
            kept.Add(new[] { new Nested(), new Nested { second = Both("Nested[]") } });
            var wide = new Wide[2];
            wide[1].e.d = Both("Wide[]");
            var wider = new Wider[2];
            wider[1].b.e.d = Both("Wider[]");
            var holder = new Holder();
            holder.wide.e.d = Both("Holder");
            var large = new Pair[5000];
            large[4999] = Both("a large Pair[]");
            kept.AddRange(new object[] { wide, wider, holder, large });

            object key = Watch("live key"), value = Watch("value of a live key");
            kept.Add(key);
            table.Add(key, value);
            table.Add(Watch("dead key"), Watch("value of a dead key"));

            // More than a block holds, and then with holes.
            var handles = Enumerable.Range(0, 2 * Handles).Select(i => GCHandle.Alloc(new int[1])).ToList();
            for (int i = 0; i < handles.Count; i += 2)
                handles[i].Free();
            GCHandle.Alloc(Watch("strong handle"));
            GCHandle.Alloc(Watch("freed handle")).Free();
            for (int i = 0; i < Links; i++)
                chain = new Link { next = chain };
            return Driver.Json("links", Links, "handles", Handles);
        }

        static void Play() {
            perThread = new Link();
            lock (gate)
                Driver.Block();
        }

        // Gives the runtime a monitor, a pool and a thread with a name, to be found.
        static void Start() {
            Driver.Resident("player", Play);
            Driver.Resident("waiter", () => { lock (gate) { } });
            Task.Run(() => { }).Wait();
        }

        static string Answer(string request) {
            switch (request) {
            case "fill":
                return Fill();
            case "addresses":
                return Driver.Json(addresses.SelectMany(each => new object[] { each.Key, each.Value }).ToArray());
            case "has app domains":
                try {
                    return AppDomain.CreateDomain("other") != null ? "true" : "false";
                } catch (NotSupportedException) {
                    return "false";
                }
            default:
                GC.Collect();
                GC.Collect();
                return "[" + string.Join(", ", watched.Where(each => each.Value.IsAlive)
                                                      .Select(each => "\"" + each.Key + "\"")) + "]";
            }
        }

        static void Main() {
            Start();
            Console.WriteLine("ready");
            // A thread that ends finishes the marking first, so frames run on this one.
            for (string request; (request = Console.ReadLine()) != null;) {
                string line = request;
                if (line == "begin marking") {
                    mono_gc_set_max_time_slice_ns(1000);
                    mono_gc_start_incremental_collection();
                }
                Console.WriteLine(line == "begin marking" || line == "frame"
                                  ? GC_collect_a_little().ToString() : Driver.Isolated(() => Answer(line)));
            }
        }
    }
}
