// Leaves async methods pending in every shape. With ROSLYN, also in those that only csc compiles.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

struct Now : INotifyCompletion {
    public Now GetAwaiter() { return this; }
    public bool IsCompleted { get { return true; } }
    public void GetResult() { }
    public void OnCompleted(Action resume) { }
}

class Deaf : SynchronizationContext {
    public readonly List<object> Posted = new List<object>();
    public override void Post(SendOrPostCallback work, object state) { Posted.Add(state); }
}

class Idle : TaskScheduler {
    readonly List<Task> queue = new List<Task>();
    protected override void QueueTask(Task task) { queue.Add(task); }
    protected override bool TryExecuteTaskInline(Task task, bool wasQueued) { return false; }
    protected override IEnumerable<Task> GetScheduledTasks() { return queue; }
}

static class P {
    static readonly List<object> kept = new List<object>();
    static readonly SemaphoreSlim arrived = new SemaphoreSlim(0);

    static T Keep<T>(T each) { kept.Add(each); return each; }
    static Task<int> Never() { return Keep(new TaskCompletionSource<int>()).Task; }
    static void Crunch() { arrived.Release(); Thread.Sleep(Timeout.Infinite); }
    static Task CrunchFirst() { Crunch(); return null; }
    static void Nothing(Task done) { }

    static async Task Continued() { await Task.Run(() => Crunch()).ContinueWith(Nothing).ContinueWith(Nothing); }
    static async Task Unwrapped() { await Task.Run(() => CrunchFirst()); }
    static async Task Delayed() { await Task.Delay(1000000).ContinueWith(Nothing); }
    static async Task Started() { await Task.FromResult(0).ContinueWith(Nothing, Keep(new Idle())); }
    static async Task Joined() { await Task.Factory.ContinueWhenAll(new[] { Never(), Never() }, all => { }); }
    static async Task Custom() { await new Now(); await Task.Delay(1000000); }

    static async Task Step(int n) { await (n == 1 ? Never() : Step(n - 1)); }
    static async Task Outermost() { await Step(2000); }

    static async Task Leaf() { await Never(); }
    static async Task Mid(int leaves) { await Task.WhenAll(Enumerable.Range(0, leaves).Select(i => Leaf())); }
    static async Task Top(Task inner) { await inner; }

    static async Task Near() { await Never(); }
    static async Task Far(Task inner) {
        for (int i = 0; i < 100; i++)
            inner = inner.ContinueWith(Nothing);
        await inner;
    }

    static async Task Ring(Task gate, Func<Task> next) { await gate; await next(); }
    static async Task Race(Task gate, Func<Task> next) { await gate; await Task.WhenAny(next(), Never()); }
    static void Close(Func<Task, Func<Task>, Task> method) {
        var gate = new TaskCompletionSource<int>();
        Task itself = null;
        itself = Keep(method(gate.Task, () => itself));
        gate.SetResult(0);
    }

    static async Task Left(Task inner) { await inner; }
    static async Task Right(Task inner) { await inner; }

#if ROSLYN
    static async ValueTask<int> Small() => await Never();
    static async Task Value() => await Small().ConfigureAwait(false);
    static async IAsyncEnumerable<int> Stream(Task<int> next) { yield return 1; yield return await next; }
    static async IAsyncEnumerable<int> Filter() { await foreach (var i in Stream(Never())) yield return i; }
    static async Task Consume() { await foreach (var i in Filter()) { } }
    static async Task Posted(IAsyncEnumerable<int> items) { await new Now(); await foreach (var i in items) { } }
    static async IAsyncEnumerable<int> Free(Task<int> next) { yield return await next.ConfigureAwait(false); }

    static void UseRoslyn() {
        Value();
        Consume();
        var next = new TaskCompletionSource<int>();
        SynchronizationContext.SetSynchronizationContext(Keep(new Deaf()));
        Posted(Free(next.Task));
        SynchronizationContext.SetSynchronizationContext(null);
        next.SetResult(0);
    }
#endif

    static void Main(string[] arguments) {
        if (arguments.Length > 0) {
            Task rung = Never();
            for (int i = 0; i < 40; i++)
                rung = Task.WhenAll(Left(rung), Right(rung));
        } else {
            ThreadPool.SetMinThreads(4, 4);
            kept.AddRange(new[] { Continued(), Unwrapped(), Delayed(), Started(), Joined(), Custom() });
            Outermost();
            var middle = Mid(300);
            for (int i = 0; i < 200; i++)
                Top(middle);
            Far(Near());
            Close(Ring);
            Close(Race);
#if ROSLYN
            UseRoslyn();
#endif
            arrived.Wait();
            arrived.Wait();
        }
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
