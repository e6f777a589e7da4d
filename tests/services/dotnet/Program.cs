// A ferry company's booking service. /sailings is sound, and each other endpoint has one fault, so the traffic
// chooses what is wrong. It prints its address, and ends when its standard input does.
using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Ferry;

internal sealed record Sailing(int Number, string From, string To, int[] FreeSeats);

internal static class Program
{
    private static readonly BlockingCollection<string> Announcements = [];

    private static void Main(string[] args)
    {
        var builder = WebApplication.CreateSlimBuilder(new WebApplicationOptions { Args = args });
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/sailings/{number}", GetSailing);
        app.MapGet("/routes", RoutePlanner.Search);
        app.MapGet("/berths/assign", Berths.Assign);
        app.MapGet("/berths/release", Berths.Release);
        app.MapGet("/fares", Fares.Quote);
        app.MapGet("/passengers", PassengerList.Append);
        app.MapGet("/tickets", Tickets.Issue);
        app.MapGet("/timetable", Timetable.Render);
        app.MapGet("/vouchers", Vouchers.Redeem);
        app.MapGet("/shares/start", Shares.Start);
        app.MapGet("/shares", Shares.Read);

        for (int i = app.Configuration.GetValue("announcers", 0); i > 0; i--)
        {
            new Thread(i % 2 == 0 ? Announce : CheckWeather) { IsBackground = true }.Start();
        }
        new Thread(EndWithInput) { IsBackground = true }.Start();
        app.Lifetime.ApplicationStarted.Register(() => Console.WriteLine(new Uri(app.Urls.First()).Authority));
        app.Run();
    }

    private static async Task<Sailing> GetSailing(int number)
    {
        await Task.Yield();
        return new Sailing(number, "Oban", "Craignure", [.. Enumerable.Range(number, 40).Where(seat => seat % 3 != 0)]);
    }

    private static void Announce()
    {
        foreach (string announcement in Announcements.GetConsumingEnumerable())
        {
            Console.Error.WriteLine(announcement);
        }
    }

    private static void CheckWeather()
    {
        while (true)
        {
            Thread.Sleep(TimeSpan.FromSeconds(20));
        }
    }

    private static void EndWithInput()
    {
        Console.OpenStandardInput().CopyTo(System.IO.Stream.Null);
        Environment.Exit(0);
    }
}
