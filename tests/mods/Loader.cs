// Starts the game and two mods. Each line of input is "WHO WAY COUNT", or several with commas.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading;

namespace Loader {
    public abstract class Plugin {
        public abstract void Step(Game.World world, string way);
    }

    static class Program {
        static readonly List<Plugin> plugins = new List<Plugin>();
        static GCHandle world, second;

        static Plugin Create(Assembly assembly) {
            return (Plugin)assembly.CreateInstance(assembly.GetName().Name + ".Main");
        }

        static void Start() {
            string folder = Path.GetDirectoryName(typeof(Program).Assembly.Location);
            world = GCHandle.Alloc(Game.Server.Start(), GCHandleType.Weak);
            plugins.Add(Create(Assembly.LoadFrom(folder + "/Shops.dll")));
            second = GCHandle.Alloc(Create(Assembly.Load(File.ReadAllBytes(folder + "/Quests.mod"))));
        }

        static void Run(string[] words) {
            for (int i = int.Parse(words[2]); i > 0; i--) {
                if (words[0] == "game")
                    Game.Server.Step((Game.World)world.Target, words[1]);
                else
                    (words[0] == "Shops" ? plugins[0] : (Plugin)second.Target).Step((Game.World)world.Target, words[1]);
            }
        }

        // So that no stale word stays on a stack.
        static void OnThread(ThreadStart work) {
            var thread = new Thread(work);
            thread.Start();
            thread.Join();
        }

        static void Main() {
            OnThread(Start);
            var locals = new List<object>();
            Console.WriteLine("ok");
            for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
                foreach (string order in line.Split(new[] { ',' })) {
                    string[] words = order.Trim().Split(new[] { ' ' });
                    if (words[0] != "loader")
                        OnThread(() => Run(words));
                    else
                        for (int i = int.Parse(words[2]); i > 0; i--)
                            locals.Add(Game.Scene.Destroyed<Game.Enemy>());
                }
            }
            GC.KeepAlive(locals);
        }
    }
}
