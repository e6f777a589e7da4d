// One busy thread that times its own four methods, for a profiler to be checked against.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Ferry;

internal static class Shares
{
    private const int ThreadCpuClock = 3;
    private static readonly Action[] Methods = [Call, Loop, Allocate, Deflate];
    private static readonly long[] Nanoseconds = new long[Methods.Length];
    private static readonly byte[] Cargo = [.. Enumerable.Range(0, 60_000).Select(i => (byte)(i * i >> 7))];
    private static double sum;
    private static object? latest;

    public static void Start() => new Thread(Run) { IsBackground = true }.Start();

    public static Dictionary<string, long> Read() =>
        Methods.Zip(Nanoseconds).ToDictionary(pair => pair.First.Method.Name, pair => pair.Second);

    private static void Run()
    {
        for (int i = 0; ; i = (i + 1) % Methods.Length)
        {
            long before = CpuTime();
            Methods[i]();
            Nanoseconds[i] += CpuTime() - before;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Call()
    {
        for (int i = 0; i < 1_000_000; i++)
        {
            sum += Called(i);
        }
    }

    // Its name starts as its caller's does, because a stack may show it without that caller.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static double Called(int i) => Math.Sqrt(i) / (i + 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Loop()
    {
        ulong state = 1;
        for (int i = 0; i < 1_000_000; i++)
        {
            state = (state * 6364136223846793005) ^ (state >> 29);
        }
        sum += state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Allocate()
    {
        for (int i = 0; i < 40_000; i++)
        {
            latest = new byte[100];
        }
        GC.KeepAlive(latest);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Deflate()
    {
        using var packer = new DeflateStream(Stream.Null, CompressionLevel.Optimal);
        packer.Write(Cargo);
    }

    private static long CpuTime()
    {
        long[] time = new long[2];
        _ = clock_gettime(ThreadCpuClock, time);
        return (time[0] * 1_000_000_000) + time[1];
    }

    [DllImport("libc")]
    private static extern int clock_gettime(int clock, [Out] long[] time);
}
