// Values of every kind that `print` knows. The program says what each should be, in JSON, by the
// class library's own enumerators and formats.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;

namespace Shop {
    [Flags] enum Rights { None = 0, Read = 1, Write = 2 }

    [Flags] enum Seats : ulong { Pair = 3, Solo = 4, Top = 1UL << 63 }
    enum Stage : sbyte { Idle, Running, Stopped }

    unsafe struct Packet { public fixed int data[4]; public fixed char tag[3]; public fixed byte mac[2]; }

    class Animal { int legs = 1; public virtual string Name { get; set; } }
    class Bird : Animal { int legs = 2; public override string Name { get; set; } }
    class Emu : Bird { int legs = 3; }

    class Order { public int id; }
    class ById : KeyedCollection<int, Order> {
        public ById(int threshold) : base(null, threshold) {}
        protected override int GetKeyForItem(Order order) { return order.id; }
    }
    class ByName : KeyedCollection<string, Order> {
        protected override string GetKeyForItem(Order order) { return "n" + order.id; }
    }

    interface IHandler<in T> { void Handle(T message); }
    interface IStarter { void Stop(); void Start(); }
    abstract class Listener {
        public abstract void OnOpen();
        public virtual void OnChange() {}
        public virtual void OnClose() {}
        public virtual void OnAny<T>() {}
    }
    class Mailer : Listener, IStarter, IHandler<object> {
        public override void OnOpen() {}
        public override void OnChange() {}
        public override void OnAny<T>() {}
        public void Handle(object message) {}
        public void Stop() {}
        void IStarter.Start() {}
        public Action OfBase() { return base.OnChange; }
    }
    class Spammer : Mailer { public new virtual void OnChange() {} }
    class Relay<T> : Listener { public override void OnOpen() {} }

    // The compiler sees only the declared types, as when a library is handed a subscriber.
    static class Handlers {
        public static List<Delegate> all = new List<Delegate>();
        public static Delegate lone;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Add(Listener listener) {
            all.AddRange(new Action[] {
                listener.OnOpen, listener.OnChange, listener.OnClose, listener.OnAny<int> });
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Add(IStarter starter, IHandler<string> handler, object text, IList list,
                        IDisposable stream) {
            all.AddRange(new Action[] { starter.Start, starter.Stop, list.Clear, stream.Dispose });
            all.Add(new Action<string>(handler.Handle));
            all.Add(new Func<string>(text.ToString));
        }

        public static void Fill() {
            Add(new Mailer());
            lone = all[1];
            all.Clear();
            Add(new Mailer());
            Add(new Spammer());
            Add(new Relay<string>());
            Add(new Spammer(), new Mailer(), new Version(1, 2), new ArrayList(),
                new System.IO.StringWriter());
            all.Add(new Mailer().OfBase());
        }

        // Asked only after pinspect has looked, because Delegate.Method makes Mono look it up.
        public static IEnumerable<string> Methods() {
            return all.Select(each => each.Method).Select(
                method => method.DeclaringType.Namespace + "." + method.DeclaringType.Name.Replace("`1", "") + "." + method.Name);
        }
    }

    // Mono sets up a class when it compiles a method that uses it, which is before it constructs it.
    static class Late {
        public static readonly int retries;
        public const int Most = 9;
        static Late() { retries = 5; }
    }

    static class Failed {
        public static int first, second;
        static Failed() { first = 1; second = int.Parse("none"); }
    }

    struct Spot { public int x; public string label; }

    class Line {
        public decimal Price { get; set; }
        public DateTime? Shipped;
    }

    class Cart {
        public string Owner;
        public List<Line> Lines = new List<Line>();
        public Cart Self;
    }

    // Its own field must not be taken for the list's.
    class Basket : List<int> { public int _size = 77; }

    class Till { public void OnSale(object sender, EventArgs e) {} }
    class Prize {}
    class Twin {}
    class Young { public string name = new string('y', 3); }
    class Cache<T> { public static int hits; }

    static class Api {
        public static event EventHandler Sold;
        public static Dictionary<string, Cart> carts = new Dictionary<string, Cart>();
        public static int visits;
        public static long Total { get; set; }
        public static Spot home;
        public static double? rate;
        public static Cart nobody;
        [ThreadStatic] public static string mine;
        [ThreadStatic] public static int depth;
        [ThreadStatic] public static DateTime? since;
        public const int Limit = 5;
        public const string Motto = "süß", Nothing = null, Blank = "";
        public const Rights Granted = Rights.Write;
    }

    static class Scalars {
        public static object boxedInt = -7, boxedDouble = 0.1, boxedBool = true, boxedChar = 'é',
            boxedEnum = Rights.Read, boxedDecimal = 1.10m, boxedDate = new DateTime(2001, 2, 3),
            boxedLong = ulong.MaxValue;
        public static int? some = 4, none = null;
        public static decimal price = 12.50m, tiny = -0.0000000000000000000000000001m,
            huge = decimal.MaxValue, zero = 0.00m;
        public static DateTime utc = new DateTime(2024, 2, 29, 13, 5, 0, DateTimeKind.Utc),
            first = DateTime.MinValue, last = DateTime.MaxValue,
            fine = new DateTime(1969, 12, 31, 23, 59, 59, 120);
        public static DateTimeOffset
            india = new DateTimeOffset(2024, 1, 1, 0, 10, 0, new TimeSpan(5, 30, 0)),
            west = new DateTimeOffset(2024, 1, 1, 23, 0, 0, new TimeSpan(-3, -30, 0));
        public static TimeSpan span = new TimeSpan(1, 12, 0, 0), least = TimeSpan.MinValue,
            blink = TimeSpan.FromTicks(15000);
        public static Guid id = new Guid("f81d4fae-7dec-11d0-a765-00a0c91e6bf6");
        public static string text = "Zoë \"the\" \u001b[31m\\😀", empty = "", missing = null,
            large = new string('x', 9000) + "end";
        public static StringBuilder builder = Build();
        public static Uri uri = new Uri("http://shop.example/a?b=1");
        public static Version version = new Version(1, 2, 3);
        public static Uri iri = new Uri("http://shop.example/café?q=ü");
        public static Type type = typeof(Cart), byReference = typeof(int).MakeByRefType(),
            parameter = typeof(List<>).GetGenericArguments()[0];
        public static object unnamed = (Stage)3, below = (Stage)(-5), noDay = (DayOfWeek)7,
            both = Rights.Read | Rights.Write, beyond = (Rights)5, seats = Seats.Pair | Seats.Solo | Seats.Top,
            halfPair = (Seats)5, ofLibrary = AttributeTargets.Class | AttributeTargets.Enum;
        public static Assembly assembly = typeof(Cart).Assembly;

        static StringBuilder Build() {
            var built = new StringBuilder();
            for (int i = 0; i < 40; i++)
                built.Append(i).Append("😀");
            return built;
        }
    }

    static class Others {
        public static byte[] bytes = Encoding.ASCII.GetBytes("GET /index.html HTTP/1.1\r\n");
        public static short[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        public static WeakReference weak, dead;
        public static WeakReference<Cart> typed;
        public static Func<string, int> parse = int.Parse;
        public static object anonymous = new { Name = "n", Age = 3 };
        public static Hashtable mixed = new Hashtable { { 1, "number" }, { "1", "text" } };
        public static Dictionary<Guid, int> byId = new Dictionary<Guid, int> { { Scalars.id, 9 } };
        public static Dictionary<string, int> odd = new Dictionary<string, int> {
            { "a]b \"c\"\n", 1 }, { "x > y | z", 2 }, { "", 3 } };
        public static Type open = typeof(Dictionary<,>);
        public static Packet packet;
        public static Emu emu = new Emu { Name = "emu" };
        public static ById orders = new ById(0) { new Order { id = 1 }, new Order { id = 0 } },
            fewOrders = new ById(9) { new Order { id = 1 }, new Order { id = 0 } };
        public static ByName named = new ByName { new Order { id = 1 }, new Order { id = 0 } };
        public static object view = new SortedSet<int> { 1, 2, 3 }.GetViewBetween(2, 3);
    }

    // Each has been added to and taken from, so that its storage is not simply its items.
    static class Collections {
        public static Dictionary<string, object> all = new Dictionary<string, object>();

        // Mono 4.8 has Queue and Stack in another assembly than the compiler's library has.
        static object Make(string name) {
            string full = "System.Collections.Generic." + name + "`1";
            Type type = typeof(object).Assembly.GetType(full) ?? typeof(Uri).Assembly.GetType(full);
            return Activator.CreateInstance(type.MakeGenericType(typeof(int)));
        }

        static void Call(object target, string method, params object[] arguments) {
            target.GetType().GetMethod(method).Invoke(target, arguments);
        }

        static void Churn(string name, object collection, Action<int> add, Action<int> remove) {
            for (int i = 0; i < 100; i++) {
                add(i * 37 % 100);
                if (i % 3 == 2)
                    remove((i - 1) * 37 % 100);
            }
            all[name] = collection;
        }

        static void Map(string name, IDictionary map) {
            Churn(name, map, i => map.Add("k" + i, i), i => map.Remove("k" + i));
            map.Remove("k0");
        }

        static void Bag(string name, ICollection<int> bag) {
            Churn(name, bag, bag.Add, i => bag.Remove(i));
            bag.Remove(0);
        }

        static void Shared(string name, IProducerConsumerCollection<int> shared) {
            int taken;
            Churn(name, shared, i => shared.TryAdd(i), i => shared.TryTake(out taken));
        }

        public static void Fill() {
            Map("Dictionary", new Dictionary<string, int>());
            Map("SortedDictionary", new SortedDictionary<string, int>());
            Map("SortedList", new SortedList<string, int>());
            Map("ConcurrentDictionary", new ConcurrentDictionary<string, int>());
            Map("Hashtable", new Hashtable());
            Map("SyncHashtable", Hashtable.Synchronized(new Hashtable()));
            Map("OldSortedList", new SortedList());
            Map("SyncSortedList", SortedList.Synchronized(new SortedList()));
            Bag("List", new List<int>());
            Bag("Basket", new Basket());
            Bag("HashSet", new HashSet<int>());
            Bag("SortedSet", new SortedSet<int>());
            Bag("LinkedList", new LinkedList<int>());
            Bag("Collection", new Collection<int>());
            Shared("ConcurrentQueue", new ConcurrentQueue<int>());
            Shared("ConcurrentStack", new ConcurrentStack<int>());
            Shared("ConcurrentBag", new ConcurrentBag<int>());
            object queue = Make("Queue"), stack = Make("Stack");
            Churn("Queue", queue, i => Call(queue, "Enqueue", i), i => Call(queue, "Dequeue"));
            Churn("Stack", stack, i => Call(stack, "Push", i), i => Call(stack, "Pop"));
            for (int i = 0; i < 100; i++) {
                Call(queue, "Dequeue");
                Call(queue, "Enqueue", i);
            }
            foreach (var old in new[] { new Queue(), Queue.Synchronized(new Queue()) })
                Churn("Old" + old.GetType().Name, old, i => old.Enqueue(i), i => old.Dequeue());
            foreach (var old in new[] { new Stack(), Stack.Synchronized(new Stack()) })
                Churn("Old" + old.GetType().Name, old, i => old.Push(i), i => old.Pop());
            var untyped = new ArrayList { 1, "two", null, 4.5 };
            all["ArrayList"] = untyped;
            all["SyncArrayList"] = ArrayList.Synchronized(untyped);
            all["ReadOnlyArrayList"] = ArrayList.ReadOnly(untyped);
            all["Range"] = untyped.GetRange(1, 3).GetRange(1, 2);
            all["Segment"] = new ArraySegment<int>(new[] { 1, 2, 3, 4 }, 1, 2);
            all["OverSegment"] = new ReadOnlyCollection<int>((IList<int>)all["Segment"]);
            all["BlockingCollection"] = new BlockingCollection<string> { "a", "b" };
            all["ReadOnlyCollection"] = Array.AsReadOnly(new[] { 1m, 2.5m });
            all["ReadOnlyDictionary"] =
                new ReadOnlyDictionary<string, int>((Dictionary<string, int>)all["Dictionary"]);
            all["LargeDictionary"] = Enumerable.Range(0, 1500).ToDictionary(i => i, i => "v" + i);
            all["Nested"] = new List<int[]> { new[] { 1 }, new int[0], null };
            all["EmptyDictionary"] = new Dictionary<int, int>();
            all["EmptyHashSet"] = new HashSet<int>();
            all["EmptyLinkedList"] = new LinkedList<int>();
            all["EmptySortedSet"] = new SortedSet<int>();
            all["EmptyQueue"] = new ConcurrentQueue<int>();
            all["EmptyBag"] = new ConcurrentBag<int>();
        }
    }

    // The only ways to their prizes.
    static class Holders {
        public static IDictionary plain = new Dictionary<string, Prize>(),
            concurrent = new ConcurrentDictionary<int, Prize>(), table = new Hashtable(),
            tree = new SortedDictionary<string, Prize>(), sorted = new SortedList<string, Prize>();

        public static void Fill() {
            for (int i = 0; i < 9; i++) {
                concurrent[i] = new Prize();
                foreach (var map in new[] { plain, table, tree, sorted })
                    map["k" + i] = new Prize();
            }
        }
    }

    class Session {
        public string Country { get; set; }
        public List<long> Clicks = new List<long>(256) { 1 };
        public List<int> Full = new List<int> { 1, 2, 3 };
        public byte[] Icon = Enumerable.Repeat((byte)7, 100).ToArray();
    }

    static class Wasteful {
        public static Session[] sessions = Enumerable.Range(0, 50)
            .Select(i => new Session { Country = "SWITZERLAND".ToLowerInvariant() }).ToArray();
        public static List<string> pages = new List<string> {
            new string('p', 20000) + "a", new string('p', 20000) + "a", new string('p', 20000) + "b" };
        public static Dictionary<int, int> index = new Dictionary<int, int>(1000) { { 1, 1 } };
    }

    // As a race between two threads can leave them.
    static class Broken {
        public static LinkedList<int> loop = new LinkedList<int>(new[] { 1, 2, 3 });
        public static List<int> liar = new List<int> { 1, 2, 3, 4 };
        public static SortedSet<int> knot = new SortedSet<int> { 1, 2, 3 };

        static FieldInfo Field(Type type, string part) {
            return type.GetFields(BindingFlags.Instance | BindingFlags.NonPublic | BindingFlags.Public)
                .First(field => field.Name.Contains(part));
        }

        public static void Fill() {
            Field(loop.Last.GetType(), "next").SetValue(loop.Last, loop.First.Next);
            Field(liar.GetType(), "_size").SetValue(liar, int.MaxValue);
            object root = Field(knot.GetType(), "root").GetValue(knot);
            Field(root.GetType(), "Right").SetValue(root, root);
        }
    }

    class Plugin : MarshalByRefObject {
        static byte[] ballast;
        public static int loads;
        public void Start() { ballast = new byte[3 << 20]; loads = 2; }
    }

    static class Program {
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
        static object kept, young;

        static string Quote(string text) {
            return "\"" + string.Concat(text.Select(c => c >= ' ' && c <= '~' && c != '"' && c != '\\'
                ? c.ToString() : "\\u" + ((int)c).ToString("x4"))) + "\"";
        }

        static string List(IEnumerable<string> items) {
            return "[" + string.Join(", ", items) + "]";
        }

        // A dictionary is a list of pairs.
        static string Json(object value) {
            const string Date = "yyyy-MM-ddTHH:mm:ss.FFFFFFFK";
            if (value == null)
                return "null";
            if (value is bool)
                return value.ToString().ToLower();
            if (value is DateTime || value is DateTimeOffset)
                return Quote(((IFormattable)value).ToString(Date, Invariant));
            if (value.GetType().IsPrimitive && !(value is char))
                return Convert.ToString(value, Invariant);
            if (value is Enum)
                return char.IsLetter(value.ToString()[0])
                    ? Quote(value.ToString().Replace(",", " |")) : value.ToString();
            if (value is Uri)
                return Quote(((Uri)value).OriginalString);
            if (value is Assembly)
                return Quote(((Assembly)value).GetName().Name);
            if (value is IDictionary) {
                var pairs = new List<string>();
                for (var each = ((IDictionary)value).GetEnumerator(); each.MoveNext();)
                    pairs.Add(List(new[] { Json(each.Key), Json(each.Value) }));
                return List(pairs);
            }
            if (value is IEnumerable && !(value is string))
                return List(((IEnumerable)value).Cast<object>().Select(Json));
            return Quote(Convert.ToString(value, Invariant));
        }

        static string Setup() {
            foreach (string owner in new[] { "ann", "gone", "bob" })
                Api.carts[owner] = new Cart { Owner = owner };
            Api.carts.Remove("gone");
            Cart ann = Api.carts["ann"];
            ann.Self = ann;
            ann.Lines.Add(new Line { Price = 12.50m, Shipped = new DateTime(2024, 3, 1) });
            ann.Lines.Add(new Line { Price = 3m });
            Api.Sold += new Till().OnSale;
            Api.Sold += Log;
            Api.visits = 42;
            Api.Total = -5000000000;
            Api.home = new Spot { x = 3, label = "home" };
            Api.rate = 0.25;
            Cache<int>.hits = 1;
            Cache<Cart>.hits = 2;
            Others.weak = new WeakReference(ann);
            Others.typed = new WeakReference<Cart>(ann);
            Others.dead = new WeakReference(new Prize());
            unsafe {
                var packet = new Packet();
                for (int i = 0; i < 4; i++)
                    packet.data[i] = 11 * (i + 1);
                packet.tag[2] = 'c';
                packet.mac[1] = 200;
                Others.packet = packet;
            }
            try {
                RuntimeHelpers.RunClassConstructor(typeof(Failed).TypeHandle);
            } catch (TypeInitializationException) {}
            Handlers.Fill();
            Collections.Fill();
            Holders.Fill();
            Broken.Fill();
            // One of Unity's class libraries can neither emit code nor make app domains.
            Type twin = typeof(object);
            try {
                twin = AppDomain.CurrentDomain
                    .DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run)
                    .DefineDynamicModule("Emitted").DefineType("Shop.Twin").CreateType();
            } catch (NotSupportedException) {}
            kept = new[] { Wasteful.sessions, new Twin(), new Twin(), Activator.CreateInstance(twin) };
            return "";
        }

        static void Log(object sender, EventArgs e) {}

        static string Answer(string request) {
            if (request == "scalars")
                return Driver.Json(typeof(Scalars).GetFields().SelectMany(
                    field => new object[] { field.Name, Json(field.GetValue(null)) }).ToArray());
            if (request == "collections")
                return Driver.Json(Collections.all.SelectMany(
                    pair => new object[] { pair.Key, Json(pair.Value) }).ToArray());
            if (request == "handlers")
                return Json(Handlers.Methods());
            if (request == "young")
                return Driver.Hex(young = new Young());
            if (request == "assemblies")
                return Json(AppDomain.CurrentDomain.GetAssemblies());
            return Driver.Hex(Api.carts["ann"]);
        }

        static void Main() {
            Driver.Isolated(Setup);
            Api.mine = "of main";
            Api.depth = 7;
            Api.since = new DateTime(2020, 1, 2);
            Thread.CurrentThread.Name = "main";
            Plugin.loads = 1;
            try {
                ((Plugin)AppDomain.CreateDomain("plugin").CreateInstanceAndUnwrap(
                    typeof(Plugin).Assembly.FullName, typeof(Plugin).FullName)).Start();
            } catch (NotSupportedException) {}
            GC.Collect();
            Driver.Serve(Answer);
            Console.WriteLine(Late.retries);
        }
    }
}
