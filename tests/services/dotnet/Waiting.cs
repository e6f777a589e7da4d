// The faults that make threads wait.
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Ferry;

// Takes two locks in both orders, and so deadlocks.
internal static class Berths
{
    private static readonly object Quay = new(), Fleet = new();
    private static int taken;

    public static int Assign()
    {
        lock (Quay)
        {
            Thread.Sleep(20);
            lock (Fleet)
            {
                return ++taken;
            }
        }
    }

    public static int Release()
    {
        lock (Fleet)
        {
            Thread.Sleep(20);
            lock (Quay)
            {
                return --taken;
            }
        }
    }
}

// Blocks a thread of the pool on a task.
internal static class Fares
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Quote() => LookUpAsync().Result + 1;

    private static async Task<int> LookUpAsync()
    {
        await Task.Delay(900);
        return 42;
    }
}

// Holds one lock through a slow write.
internal static class PassengerList
{
    private static readonly object Page = new();
    private static int lines;

    public static int Append()
    {
        lock (Page)
        {
            Thread.Sleep(100);
            return ++lines;
        }
    }
}
