// Waits that are given up on, and that stay with something which never ends. Each way has a twin,
// with "tidy" after it, that does the same work and leaves nothing behind.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Forever {
    class Request {
        readonly byte[] body = new byte[100];
        public void Abort() { }
        public async Task Watch(Task stopped) { await stopped; Abort(); }
        public async Task Race(Task stopped) { await Task.WhenAny(stopped, Task.Delay(-1)); Abort(); }
    }

    class Host {
        public readonly TaskCompletionSource<bool> closed = new TaskCompletionSource<bool>();
        public readonly CancellationTokenSource lifetime = new CancellationTokenSource();
    }

    static class Program {
        const int Count = 20000;
        static TaskCompletionSource<bool> stopping = new TaskCompletionSource<bool>();
        static Task shutdown = new TaskCompletionSource<bool>().Task;
        static Host host = new Host();

        static void Serve(string way, bool isTidy) {
            var request = new Request();
            var reply = new TaskCompletionSource<byte[]>();
            IDisposable undo = null;
            switch (way) {
            case "any": Task.WhenAny(stopping.Task, reply.Task).Wait(0); break;
            case "continue": (isTidy ? reply.Task : shutdown).ContinueWith(_ => request.Abort()); break;
            case "await": request.Watch(isTidy ? (Task)reply.Task : host.closed.Task); break;
            case "race": request.Race(isTidy ? (Task)reply.Task : host.closed.Task); break;
            case "all": Task.WhenAll(isTidy ? reply.Task : shutdown, reply.Task); break;
            case "register": undo = host.lifetime.Token.Register(request.Abort); break;
            case "linked": undo = CancellationTokenSource.CreateLinkedTokenSource(host.lifetime.Token); break;
            case "delay": Task.Delay(-1, isTidy ? new CancellationTokenSource().Token : host.lifetime.Token); break;
            case "timeout": Task.WhenAny(Task.FromResult(0), Task.Delay(isTidy ? 0 : 3600000)); break;
            default: throw new ArgumentException(way);
            }
            if (isTidy) {
                reply.SetResult(null);
                undo?.Dispose();
            }
        }

        static void Main(string[] arguments) {
            for (int i = 0; i < Count; i++)
                Serve(arguments[0], arguments.Length > 1);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
