// Each line names a way to leak, which is then done on a thread of its own, so that no stale stack
// slot holds anything.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Leaky {
    class Session {
        public byte[] buffer = new byte[2000];
        public void OnChanged() { }
    }

    class Cache {
        public List<byte[]> Items { get; } = new List<byte[]>();
        public void OnChanged() { }
    }

    class Feed {
        public event Action Changed;
    }

    class Model {
        public List<Session> all = new List<Session>();
        public Dictionary<int, Session> byId = new Dictionary<int, Session>();
    }

    class Library {
        public List<Session> books = new List<Session>();
        public List<byte[]> scans = new List<byte[]>();
    }

    class Shelf {
        public List<Session> sessions = new List<Session>();
    }

    class Link {
        public Link next;
        public byte[] payload = new byte[1000];
    }

    // As MemoryCache has one for each processor, under a handle.
    class Partition {
        byte[] statistics = new byte[400000];
        Dictionary<string, Session> entries = new Dictionary<string, Session>();
        List<KeyValuePair<string, Session>> expiries = new List<KeyValuePair<string, Session>>();

        public void Add(string key, Session entry, Partition expirer) {
            expirer.expiries.Add(new KeyValuePair<string, Session>(key, entries[key] = entry));
        }
    }

    static class Plugin {
        static List<byte[]> log = new List<byte[]>();

        public static void Start() {
            while (log.Count < 300)
                log.Add(new byte[2000]);
        }
    }

    class Revision {
        public Undo previous;
        public byte[] text = new byte[2000];
    }

    class Undo {
        public object state;
    }

    class Branch {
        public Branch parent;
        public List<Branch> children = new List<Branch>();
        public byte[] payload;

        // Returns its first leaf.
        public Branch Grow(int depth, int width, int bytes) {
            payload = new byte[bytes];
            Branch first = null;
            for (int i = 0; depth > 0 && i < width; i++) {
                children.Add(new Branch { parent = this });
                Branch leaf = children[i].Grow(depth - 1, width, bytes);
                first = first ?? leaf;
            }
            return first ?? this;
        }
    }

    class Step<T> {
        public byte[] rows = new byte[2 << 20];
    }

    class Basket {
        public List<object> lines = new List<object>(256) { "one" };
        public string terms = new string('t', 1000);
    }

    class Picture {
        IntPtr pixels = Marshal.AllocHGlobal(1 << 20);
        public Picture() {
            for (int i = 0; i < 1 << 20; i += 4096)
                Marshal.WriteByte(pixels, i, 1);
        }
        ~Picture() { Marshal.FreeHGlobal(pixels); }
    }

    // Sorts before Store, and reaches the cache without owning it.
    static class Audit {
        public static Action Changed;
        public static Link bookmark;
    }

    static class Store {
        const int Count = 3000, Huge = 33 << 20;

        static byte[] logo;
        static Cache cache;
        static Feed feed;
        static Basket[] baskets;
        static Model model;
        static object huge;
        static Shelf[] shelves, spares;
        static Shelf left, right;
        static Library library;
        static Branch tree;
        static List<Session> all;
        static Dictionary<int, Session> byId;
        static ConcurrentDictionary<int, Session> concurrent;
        static Session current;
        static Link log, firstKey;
        static ConditionalWeakTable<Link, Link> table;
        static CancellationTokenSource shutdown;
        // A handle is a plain number, so this list does not hold the objects.
        static List<GCHandle> handles = new List<GCHandle>();

        static void Stage<T>(int stages, ManualResetEvent started) {
            var step = new Step<T>();
            if (stages > 1) {
                Stage<T[]>(stages - 1, started);
            } else {
                started.Set();
                Thread.Sleep(Timeout.Infinite);
            }
            GC.KeepAlive(step);
        }

        // As a stale word on a stack would.
        static void HoldInALocal(object held) {
            var taken = new ManualResetEvent(false);
            var holder = new Thread(() => {
                object local = Interlocked.Exchange(ref held, null);
                taken.Set();
                Thread.Sleep(Timeout.Infinite);
                GC.KeepAlive(local);
            }) { IsBackground = true };
            holder.Start();
            taken.WaitOne();
        }

        static void Repeat(Action<int> action) {
            for (int i = 0; i < Count; i++)
                action(i);
        }

        static void Leak(string way) {
            switch (way) {
            case "nothing": GC.Collect(); break;
            case "cache":
                if (cache == null)
                    Audit.Changed += (cache = new Cache()).OnChanged;
                Repeat(i => cache.Items.Add(new byte[2000]));
                break;
            case "handles":
                logo = new byte[50000];
                Repeat(i => handles.Add(GCHandle.Alloc(new byte[2000])));
                break;
            case "two":
                all = new List<Session>();
                byId = new Dictionary<int, Session>();
                Repeat(i => all.Add(byId[i] = current = new Session()));
                break;
            case "partly":
                all = new List<Session>();
                byId = new Dictionary<int, Session>();
                Repeat(i => all.Add(i % 3 == 0 ? byId[i] = new Session() : new Session()));
                break;
            case "model":
                model = new Model();
                Repeat(i => model.all.Add(model.byId[i] = new Session()));
                break;
            case "shelves":
                shelves = new[] { new Shelf() };
                Repeat(i => shelves[0].sessions.Add(new Session()));
                spares = new[] { new Shelf { sessions = new List<Session>(shelves[0].sessions) } };
                break;
            case "pair":
                left = new Shelf();
                Repeat(i => left.sessions.Add(new Session()));
                (right = new Shelf()).sessions.AddRange(left.sessions);
                break;
            case "string": huge = new string('x', Huge / 2); break;
            case "array": huge = new long[Huge / 8]; break;
            case "builder":
                huge = new System.Text.StringBuilder();
                Repeat(i => ((System.Text.StringBuilder)huge).Append('x', Huge / 2 / Count));
                break;
            case "stream":
                huge = new System.IO.MemoryStream(Huge);
                logo = new byte[Huge + 1000];
                break;
            case "number":
                var pin = GCHandle.Alloc(new byte[Huge], GCHandleType.Pinned);
                long middle = (long)pin.AddrOfPinnedObject() + Huge / 2;
                var stored = new ManualResetEvent(false);
                new Thread(() => {
                    long number = 0;
                    Volatile.Write(ref number, middle);
                    stored.Set();
                    Thread.Sleep(Timeout.Infinite);
                }) { IsBackground = true }.Start();
                stored.WaitOne();
                pin.Free();
                break;
            case "library":
                library = new Library();
                Repeat(i => { library.books.Add(new Session()); library.scans.Add(new byte[3000]); });
                break;
            case "concurrent":
                concurrent = new ConcurrentDictionary<int, Session>();
                Repeat(i => concurrent[i] = new Session());
                break;
            case "event":
                feed = new Feed();
                Repeat(i => feed.Changed += new Session().OnChanged);
                break;
            case "timers":
                Repeat(i => {
                    var session = new Session();
                    new Timer(_ => GC.KeepAlive(session), null, 10000000, 10000000);
                });
                break;
            case "tokens":
                shutdown = new CancellationTokenSource();
                Repeat(i => shutdown.Token.Register(new Session().OnChanged));
                break;
            case "chain":
                for (int round = 0; round < 2; round++)
                    Repeat(i => log = new Link { next = log });
                Audit.bookmark = log.next.next;
                break;
            case "cut chain":
                Repeat(i => log = new Link { next = log });
                HoldInALocal(log);
                Repeat(i => log = new Link { next = log });
                break;
            case "cut tree": HoldInALocal((tree = new Branch()).Grow(11, 2, 1500)); break;
            case "cut blocks": HoldInALocal((tree = new Branch()).Grow(5, 1, 1 << 20)); break;
            case "cut stack":
                var stack = (ConcurrentStack<Session>)(huge = new ConcurrentStack<Session>());
                Repeat(i => {
                    stack.Push(new Session());
                    if (i == Count / 2)
                        HoldInALocal(stack.GetEnumerator());
                });
                break;
            case "cut shelves":
                shelves = new[] { new Shelf(), new Shelf(), new Shelf() };
                Repeat(i => shelves[i % 3].sessions.Add(new Session()));
                HoldInALocal(shelves[1].sessions);
                break;
            case "partitions":
            case "linked partitions":
                var partitions = new[] { new Partition(), new Partition() };
                foreach (var partition in partitions)
                    handles.Add(GCHandle.Alloc(partition));
                for (int i = 0; i < (way == "partitions" ? Count : 2 * Count); i++)
                    partitions[i % 2].Add(i.ToString("d40"), new Session(),
                                          partitions[way == "partitions" ? i % 2 : 1 - i % 2]);
                break;
            case "reloads":
                byte[] image = System.IO.File.ReadAllBytes(typeof(Store).Assembly.Location);
                for (int i = 0; i < 12; i++)
                    System.Reflection.Assembly.Load(image).GetType("Leaky.Plugin").GetMethod("Start").Invoke(null, null);
                break;
            case "versions":
                Repeat(i => huge = new Revision { previous = new Undo { state = huge } });
                break;
            case "weak":
                table = new ConditionalWeakTable<Link, Link>();
                Link key = firstKey = new Link();
                for (int i = 0; i < 200; i++)
                    table.Add(key, key = new Link());
                break;
            case "locals":
                logo = new byte[6 << 20];
                var started = new ManualResetEvent(false);
                var export = new Thread(() => Stage<int>(12, started)) { Name = "export", IsBackground = true };
                export.Start();
                started.WaitOne();
                break;
            case "domains":
                for (int i = 0; i < 9; i++)
                    AppDomain.CreateDomain("plugin " + i);
                break;
            case "pictures":
                for (int i = 0; i < 100; i++)
                    new Picture();
                break;
            case "waste":
                baskets = new Basket[6000];
                for (int i = 0; i < baskets.Length; i++)
                    baskets[i] = new Basket();
                break;
            case "pins":
                GC.Collect();
                for (int i = 0; i < 6000; i++) {
                    handles.Add(GCHandle.Alloc(new byte[64], GCHandleType.Pinned));
                    logo = new byte[200];
                }
                break;
            default: throw new ArgumentException(way);
            }
        }

        static void Main() {
            Console.WriteLine("ok");
            for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
                var thread = new Thread(() => Leak(line));
                thread.Start();
                thread.Join();
            }
        }
    }
}
