// The faults that cost CPU or memory.
using System;
using System.Collections.Concurrent;
using System.Globalization;

namespace Ferry;

// Tries every crossing for each request.
internal static class RoutePlanner
{
    public static double Search()
    {
        double best = double.MaxValue;
        for (int crossing = 1; crossing < 3_000_000; crossing++)
        {
            best = Math.Min(best, Math.Sqrt(crossing) + (1e6 / crossing));
        }
        return best;
    }
}

// Keeps every ticket that it has printed.
internal static class Tickets
{
    private static readonly ConcurrentQueue<byte[]> Printed = new();

    public static int Issue()
    {
        for (int page = 0; page < 6; page++)
        {
            byte[] image = new byte[40_000];
            Array.Fill(image, (byte)page);
            Printed.Enqueue(image);
        }
        return Printed.Count;
    }
}

// Builds its rows anew for each request. They live just long enough for every collection to move them.
internal static class Timetable
{
    private sealed record Row(Row? Previous, long Departure);

    private static readonly Row?[] Recent = new Row?[16];
    private static int rendered;

    public static long Render()
    {
        Row? row = null;
        for (int departure = 0; departure < 100_000; departure++)
        {
            row = new Row(row, departure);
        }
        Recent[rendered++ % Recent.Length] = row;
        return row!.Departure;
    }
}

// Finds out whether a code is a number by catching exceptions, whose messages quote it.
internal static class Vouchers
{
    public static int Redeem(string code)
    {
        int discount = 0;
        for (int campaign = 0; campaign < 25; campaign++)
        {
            try
            {
                discount += int.Parse(code, CultureInfo.InvariantCulture);
            }
            catch (FormatException)
            {
                discount = 0;
            }
        }
        return discount;
    }
}
