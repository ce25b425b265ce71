// Each line names a change, which is made on a thread of its own, so that no stale stack slot holds
// anything. Every change can be repeated.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Growing {
    class Item { public byte[] data = new byte[1000]; }
    class Cache { public Dictionary<int, Item> items = new Dictionary<int, Item>(); }
    class Audit { public List<object> Entries { get; } = new List<object>(); }
    class Mailbox { public List<object> letters = new List<object> { new Letter() }; }
    class Outbox { public List<object> letters = new List<object> { new Letter() }; }
    class Letter { }
    class Bus { public event Action Published; }
    class View {
        byte[] state;
        public View(int size) { state = new byte[size]; }
        public void On() { }
    }
    class Party { public List<string> history; public Item portrait; }
    class Customer : Party { }
    class Supplier : Party { }
    class Link {
        public Link next;
        public byte[] payload = new byte[1000];
    }
    class Journal { public Link newest; }
    class Channel { public List<byte[]> queue = new List<byte[]>(); }
    class Rows : List<byte[]> { }

    // It waits in an async method, or works on a thread whose stack points into its collections.
    class Service {
        public readonly List<Item> pages = new List<Item>();
        readonly Journal journal = new Journal();
        static readonly SemaphoreSlim working = new SemaphoreSlim(0), done = new SemaphoreSlim(0);
        static TaskCompletionSource<bool> turn;
        static Thread worker;

        static void Work(List<Item> pages, Link middle) {
            working.Release();
            done.Wait();
            GC.KeepAlive(pages);
            GC.KeepAlive(middle);
        }

        async Task Run() {
            for (;;) {
                await (turn = new TaskCompletionSource<bool>()).Task;
                Work(pages, journal.newest.next.next);
            }
        }

        public static void Start(List<Item> index) {
            var service = new Service();
            for (int i = 0; i < 2000; i++) {
                service.pages.Add(new Item());
                service.journal.newest = new Link { next = service.journal.newest };
            }
            index.AddRange(service.pages);
            service.Run();
        }

        public static void Flip() {
            if (worker == null) {
                (worker = new Thread(Resume) { IsBackground = true }).Start();
                working.Wait();
            } else {
                done.Release();
                worker.Join();
                worker = null;
            }
        }

        static void Resume() { Interlocked.Exchange(ref turn, null).SetResult(true); }
    }

    // It shares the service's items, and only a timer reaches it.
    class Watcher {
        public readonly List<Item> index = new List<Item>();
        public void Tick(object state) { }
    }

    static class Program {
        const int Count = 1000;

        static List<object> services = new List<object> {
            new Cache(), new Audit(), new Bus(), new Journal(), new Mailbox(), new Outbox()
        };
        static List<Party> parties = new List<Party>();
        static List<Channel> channels = new List<Channel> { new Channel() };
        static Dictionary<int, List<byte[]>> nested = new Dictionary<int, List<byte[]>>();
        static List<Item> retired = new List<Item>();
        static Channel full = new Channel { queue = { new byte[9000000] } }, filling = new Channel();
        static Rows rows = new Rows();
        static Bus windows = new Bus();
        static string text = "";
        static TaskCompletionSource<bool> turn;
        [ThreadStatic] static List<byte[]> scratch;
        static int added, evicted;

        static T Get<T>() { return (T)services.Find(service => service is T); }

        static void Repeat(Action<int> action) {
            for (int i = 0; i < Count; i++)
                action(i);
        }

        static async Task Collect() {
            var batch = new List<byte[]>();
            for (;;) {
                await (turn = new TaskCompletionSource<bool>()).Task;
                for (int i = 0; i < Count; i++)
                    batch.Add(new byte[1000]);
            }
        }

        static void Change(string way) {
            switch (way) {
            case "fill": Repeat(i => Get<Cache>().items[added++] = new Item()); break;
            case "evict": Repeat(i => Get<Cache>().items.Remove(evicted++)); break;
            case "retire": Repeat(i => retired.Add(new Item())); break;
            case "audit": Repeat(i => Get<Audit>().Entries.Add(new string('x', 250))); break;
            case "subscribe": Repeat(i => Get<Bus>().Published += new View(600).On); break;
            case "window": windows.Published += new Window().On; break;
            case "parties":
                Repeat(i => parties.Add(i % 2 == 0 ? (Party)new Customer() : new Supplier()));
                break;
            case "history":
                foreach (var party in parties)
                    (party.history = party.history ?? new List<string>()).Add(new string('h', 500));
                break;
            case "portraits": parties.ForEach(party => party.portrait = new Item()); break;
            case "chain":
                Repeat(i => Get<Journal>().newest = new Link { next = Get<Journal>().newest });
                break;
            case "channel":
                channels.Add(new Channel());
                Repeat(i => channels[0].queue.Add(new byte[1000]));
                break;
            case "filling": Repeat(i => filling.queue.Add(new byte[1000])); break;
            case "nested":
                if (nested.Count == 0)
                    Repeat(i => nested[i] = new List<byte[]>());
                Repeat(i => nested[i].Add(new byte[1000]));
                break;
            case "rows": Repeat(i => rows.Add(new byte[1000])); break;
            case "text": text += new string('t', 500 * Count); break;
            case "handles": Repeat(i => GCHandle.Alloc(new Item())); break;
            case "async":
                if (turn == null)
                    Collect();
                turn.SetResult(true);
                break;
            case "service":
                var watcher = new Watcher();
                Service.Start(watcher.index);
                new Timer(watcher.Tick, null, 10000000, 10000000);
                break;
            case "flip": Service.Flip(); break;
            case "scratch": case "local": break;
            default: throw new ArgumentException(way);
            }
        }

        static void Main() {
            var local = new List<byte[]>();
            scratch = new List<byte[]>();
            Console.WriteLine("ok");
            for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
                var thread = new Thread(way => Change((string)way));
                thread.Start(line);
                thread.Join();
                for (int i = 0; i < Count && (line == "scratch" || line == "local"); i++)
                    (line == "local" ? local : scratch).Add(new byte[1000]);
                GC.Collect();
            }
        }
    }

    class Window {
        byte[] bitmap = new byte[1000 * 1000];
        public void On() { }
    }
}
