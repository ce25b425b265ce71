// The leaks that people report, and one object for each kind of root. Each request sets one up.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Leaks {
    class Bus { public event Action Changed; }
    class Subscriber {
        readonly byte[] state = new byte[1000];
        public void OnChanged() { state[0]++; }
    }
    class Message { public Message next; public readonly byte[] body = new byte[200]; }
    class Blocker { ~Blocker() { Program.finalizing.Set(); Driver.Block(); } }
    class Connection { ~Connection() { } }
    class Registered { ~Registered() { } }
    class Suppressed { ~Suppressed() { } }
    class Leaked { }
    class OnlyWeak { }
    class Key { }
    class LiveValue { }
    class ChainedValue { }
    class DeadValue { public Key key; }
    class InStruct { }
    class InGeneric { }
    class PerThread { }
    class PerThreadInStruct { }
    class PerContext { }
    class PerDomain { }
    struct Inner { public int number; public object tag; }
    struct State { public object other; public Inner inner; }
    static class Cache<T> { public static object entry; }

    class Tenant : MarshalByRefObject {
        static PerDomain[] items;

        public void Fill(int count) {
            items = new PerDomain[count];
            for (int i = 0; i < count; i++)
                items[i] = new PerDomain();
        }

        public void StartThread() {
            Driver.Resident("tenant", Wait);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Wait() {
            Driver.Block();
        }
    }

    static class Program {
        public static readonly ManualResetEvent finalizing = new ManualResetEvent(false);
        static readonly List<object> kept = new List<object>();
        static readonly ConditionalWeakTable<object, object> table =
            new ConditionalWeakTable<object, object>();
        static Bus bus;
        static Key key;
        static Message oldest;
        static State state;
        static AppDomain second;
        [ThreadStatic] static PerThread perThread;
        [ThreadStatic] static State perThreadState;
        [ContextStatic] static PerContext perContext;

        static string Subscribe() {
            bus = new Bus();
            for (int i = 0; i < 500; i++)
                bus.Changed += new Subscriber().OnChanged;
            return Driver.Json("count", 500, "bytes", 500 * (24 + 1032));
        }

        // Leaves stale copies where the frames of the next call will be.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static unsafe void Handle(Message message) {
            long address = Driver.AddressOf(message);
            long* scratch = stackalloc long[400];
            for (int i = 0; i < 400; i++)
                scratch[i] = address;
        }

        // The consumer has moved on, but its first message is still in a variable.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Consume() {
            Message first = Interlocked.Exchange(ref oldest, null);
            Handle(first);
            Thread.Sleep(Timeout.Infinite);
            GC.KeepAlive(first);
        }

        static string Enqueue() {
            Message last = oldest = new Message();
            for (int i = 1; i < 10000; i++)
                last = last.next = new Message();
            Driver.Resident("consumer", Consume);
            return Driver.Json("count", 10000, "bytes", 10000 * (32 + 232));
        }

        static void Abandon(int count, Func<object> make) {
            Driver.Isolated(() => {
                for (int i = 0; i < count; i++)
                    make();
                return null;
            });
            GC.Collect();
        }

        // Some registrations reach the collector's tables, and the last stay in its stage.
        static string BlockFinalizer() {
            Abandon(1, () => new Blocker());
            finalizing.WaitOne();
            Abandon(700, () => new Connection());
            for (int i = 0; i < 1500; i++) {
                kept.Add(new Registered());
                kept.Add(new Suppressed());
                GC.SuppressFinalize(kept[kept.Count - 1]);
            }
            return Driver.Json("waiting", 700, "registered", 1500);
        }

        static string LeakHandles() {
            var ids = new List<string>();
            for (int i = 0; i < 5000; i++)
                ids.Add(((IntPtr)GCHandle.Alloc(new Leaked())).ToString());
            GCHandle.Alloc(new Leaked()).Free();
            return "[" + string.Join(",", ids.ToArray()) + "]";
        }

        static string HoldWeakly() {
            GCHandle.Alloc(new OnlyWeak(), GCHandleType.Weak);
            GCHandle.Alloc(new OnlyWeak(), GCHandleType.WeakTrackResurrection);
            var value = new LiveValue();
            table.Add(value, new ChainedValue());
            table.Add(key = new Key(), value);
            var deadKey = new Key();
            table.Add(deadKey, new DeadValue { key = deadKey });
            return "null";
        }

        static string FillStatics() {
            state.inner.tag = new InStruct();
            Cache<int>.entry = new InGeneric();
            perContext = new PerContext();
            Driver.Resident("owner", () => {
                perThread = new PerThread();
                perThreadState.inner.tag = new PerThreadInStruct();
                Driver.Block();
            });
            return "null";
        }

        static Tenant Settle(AppDomain domain, int count) {
            var tenant = (Tenant)domain.CreateInstanceAndUnwrap(typeof(Tenant).Assembly.FullName,
                                                                typeof(Tenant).FullName);
            tenant.Fill(count);
            return tenant;
        }

        static string AddDomains() {
            new Tenant().Fill(1);
            Settle(second = AppDomain.CreateDomain("second"), 20);
            Settle(AppDomain.CreateDomain("third"), 300).StartThread();
            return "321";
        }

        static string Answer(string request) {
            switch (request) {
            case "subscribe": return Subscribe();
            case "enqueue": return Enqueue();
            case "block finalizer": return BlockFinalizer();
            case "leak handles": return LeakHandles();
            case "hold weakly": return HoldWeakly();
            case "fill statics": return FillStatics();
            case "add domains": return AddDomains();
            default:
                AppDomain.Unload(second);
                return "301";
            }
        }

        static void Main() {
            Driver.Serve(Answer);
        }
    }
}
