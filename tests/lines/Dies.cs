// Dies at the line that is marked with its argument.
using System;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

class Dies
{
    [DllImport("libc")] static extern int strlen(IntPtr text);

    static async Task Charge(string payer, string customer)
    {
        await Task.Yield();
        Console.Error.Write(payer.Substring(payer.Length));
        Console.Error.Write(customer.Length); // null
        Console.Error.Write(payer.Length);
    }

    static async void OnMessage()
    {
        await Charge("ann", null); // message
    }

    static void Main(string[] arguments)
    {
        AppDomain.CurrentDomain.UnhandledException += delegate {
            Console.WriteLine("dying");
            Console.ReadLine();
        };
        Console.WriteLine("ready");
        Console.ReadLine();
        if (arguments[0] == "null")
            OnMessage();
        else
            Console.WriteLine(strlen((IntPtr)0x1234)); // fault
        System.Threading.Thread.Sleep(-1);
    }
}
