// Async methods that stay at the awaits which are marked.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

class Order { public int Id; }

class Billing
{
    static readonly TaskCompletionSource<int> never = new TaskCompletionSource<int>();
    static readonly CountdownEvent arrived = new CountdownEvent(1);
    static readonly List<Task> started = new List<Task>();

    async Task<int> Charge<T>(Order order, int cents, T tag)
    {
        string note = "n" + cents, big = new string('x', 20000);
        await Task.FromResult(0);
        cents++;
        Func<int> total = () => cents + note.Length;
        if (order.Id == 1)
            await never.Task; // first
        for (int attempt = 2; attempt < 4; attempt++) {
            try {
                await never.Task; // retry
            } catch (TimeoutException) {
            }
        }
        return total() + big.Length + GetHashCode() + tag.GetHashCode() + order.Id;
    }

    async Task Handle(int id)
    {
        Func<Task> step = async () => {
            double rate = id + 0.5;
            await Charge(new Order { Id = id }, 1999, "tag"); // lambda
            Console.WriteLine(rate);
        };
        await step(); // handle
    }

    static async Task Many()
    {
        await Task.FromResult(0); await Task.FromResult(1); await Task.FromResult(2);
        await Task.FromResult(3); await Task.FromResult(4); await Task.FromResult(5);
        await Task.FromResult(6); await Task.FromResult(7); await Task.FromResult(8);
        await never.Task; // many
        await Task.FromResult(9);
    }

    static async Task Block(Order order)
    {
        int copy = order.Id;
        await Task.Yield();
        arrived.Signal();
        Thread.Sleep(-1); // block
        Console.WriteLine(copy + order.Id);
    }

    static void Main()
    {
        var billing = new Billing();
        started.AddRange(new[] { billing.Handle(1), billing.Handle(2), billing.Handle(2), Many(),
                                 Block(new Order { Id = 9 }) });
        arrived.Wait();
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
