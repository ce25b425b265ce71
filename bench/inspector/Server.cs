// A heap with a little of everything, for the sweep: `mono Server.exe N` has N sessions, each about
// 25 objects, and threads, locks, tasks, exceptions and files in proportion.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Server {
    enum State { Open, Idle, Closed }

    struct Visit { public string page; public DateTime time; }

    class Message { public string text; public Message reply; public Session from; public byte[] body; }

    class Buffer {
        readonly IntPtr memory = Marshal.AllocHGlobal(200);
        ~Buffer() { Marshal.FreeHGlobal(memory); }
    }

    class Session {
        public Guid id = Guid.NewGuid();
        public State state;
        public string user;
        public Session friend;
        public readonly List<Visit> visits = new List<Visit>();
        public readonly Dictionary<string, object> values = new Dictionary<string, object>();
        public readonly LinkedList<Message> inbox = new LinkedList<Message>();
        public object extra;
        public int ticks;

        public void OnTick() { ticks++; }

        public async Task<int> Serve(Task<int> request) { return await Parse(request) + ticks; }

        async Task<int> Parse(Task<int> request) { return await request + user.Length; }
    }

    static class Program {
        static readonly ConcurrentDictionary<string, Session> sessions =
            new ConcurrentDictionary<string, Session>();
        static readonly SortedDictionary<int, WeakReference> recent =
            new SortedDictionary<int, WeakReference>();
        static readonly Queue<Exception> failures = new Queue<Exception>();
        static readonly List<Action> ticking = new List<Action>();
        static readonly StringBuilder log = new StringBuilder();
        static readonly Random random = new Random(1);

        static Session Open(int number, Session friend) {
            var session = new Session { user = "user" + number, state = (State)(number % 3), friend = friend };
            for (int i = random.Next(6); i > 0; i--)
                session.visits.Add(new Visit { page = "/page/" + random.Next(500), time = DateTime.UtcNow });
            for (int i = random.Next(5); i > 0; i--)
                session.values["key" + i] = i % 2 == 0 ? (object)random.Next() : new int[random.Next(9)];
            for (int i = random.Next(4); i > 0; i--)
                session.inbox.AddLast(new Message {
                    text = "hello " + number, from = friend, body = new byte[random.Next(200)],
                    reply = friend == null ? null : friend.inbox.LastOrDefault(),
                });
            return session;
        }

        static void AddExtra(Session session, int number) {
            if (number % 10 == 1) {
                var request = new TaskCompletionSource<int>();
                session.extra = Tuple.Create(request, session.Serve(request.Task));
            } else if (number % 10 == 2) {
                session.extra = new Buffer();
            } else if (number % 10 == 3) {
                recent[number] = new WeakReference(session);
            } else if (number % 10 == 4) {
                ticking.Add(session.OnTick);
            } else if (number % 20 == 5) {
                try { int.Parse(session.user); } catch (FormatException failure) { failures.Enqueue(failure); }
            } else if (number % 1000 == 6) {
                session.extra = File.OpenRead(typeof(Program).Assembly.Location);
            } else if (number % 1000 == 7) {
                session.extra = new byte[100000];
            } else if (number % 2000 == 8) {
                new Thread(() => { lock (session) Monitor.Wait(session); }) { IsBackground = true }.Start();
            }
        }

        static void Fill(int count) {
            var all = new Session[count];
            for (int i = 0; i < count; i++) {
                all[i] = Open(i, i % 4 == 3 ? all[random.Next(i)] : null);
                sessions[all[i].user] = all[i];
                AddExtra(all[i], i);
                log.Append("opened ").AppendLine(all[i].user);
            }
        }

        static void Main(string[] args) {
            var filler = new Thread(() => Fill(int.Parse(args[0])));
            filler.Start();
            filler.Join();
            Workload.Serve();
        }
    }
}
