// Allocates one class at two lines of one method.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

class Allocates
{
    static byte[] first, second;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill(Random random)
    {
        for (int i = 0; i < 100; i++) {
            first = new byte[random.Next(1000)]; // first
            second = new byte[random.Next(1000)]; // second
        }
    }

    static void Main()
    {
        var random = new Random(1);
        Fill(random);
        Console.WriteLine("ready");
        for (;; Thread.Sleep(1))
            Fill(random);
    }
}
