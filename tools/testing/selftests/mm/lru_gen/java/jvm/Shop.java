// SPDX-License-Identifier: GPL-2.0

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * A shop's order books on the Java heap. Usage: Shop LIVE_MIB SEED
 *
 * It answers each line "COUNT RATE" by running COUNT transactions at RATE a second, or flat out
 * for 0, and printing the nanoseconds that they took, their p99 and the count of corrupt orders.
 */
public final class Shop {
    private static final int ORDERS_PER_CUSTOMER = 4;
    private static final int ITEMS_PER_ORDER = 125;
    private static final int CUSTOMERS_PER_MIB = 256;
    private static final int ONE_PURCHASE_IN = 4;

    private final SplittableRandom random;
    // An order's first word is the sum of its items.
    private final long[][][] customers;
    private long corrupt;

    private Shop(int liveMib, long seed) {
        random = new SplittableRandom(seed);
        customers = new long[liveMib * CUSTOMERS_PER_MIB][ORDERS_PER_CUSTOMER][];
        for (long[][] orders : customers) {
            for (int i = 0; i < orders.length; i++)
                orders[i] = newOrder();
        }
    }

    private long[] newOrder() {
        long[] order = new long[1 + ITEMS_PER_ORDER];
        long first = random.nextLong();
        for (int i = 1; i < order.length; i++) {
            order[i] = first + i;
            order[0] += order[i];
        }
        return order;
    }

    /** Audits a customer, who may then buy. An eighth of the customers get half of the visits. */
    private void transact() {
        double u = random.nextDouble();
        long[][] orders = customers[(int) (customers.length * u * u * u)];
        for (long[] order : orders) {
            long sum = 0;
            for (int i = 1; i < order.length; i++)
                sum += order[i];
            if (sum != order[0])
                corrupt++;
        }
        if (random.nextInt(ONE_PURCHASE_IN) == 0)
            orders[random.nextInt(orders.length)] = newOrder();
    }

    private void serve(int count, double rate) {
        // A sample, so that the record of a long step does not weigh on the heap.
        int stride = 1 + count / 10_000;
        long[] latencies = new long[(count + stride - 1) / stride];
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            // Latency counts from when a request was due, so a stall delays all behind it.
            long due = rate > 0 ? start + (long) (i * 1e9 / rate) : System.nanoTime();
            for (long early; rate > 0 && (early = due - System.nanoTime()) > 0;)
                LockSupport.parkNanos(early);
            transact();
            if (i % stride == 0)
                latencies[i / stride] = System.nanoTime() - due;
        }
        long elapsed = System.nanoTime() - start;
        Arrays.sort(latencies);
        long p99 = latencies[(int) Math.ceil(latencies.length * 0.99) - 1];
        System.out.println(Arrays.toString(new long[] {elapsed, p99, corrupt}));
    }

    public static void main(String[] args) throws IOException {
        Shop shop = new Shop(Integer.parseInt(args[0]), Long.parseLong(args[1]));
        System.out.println(System.getProperty("java.runtime.version"));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ");
            shop.serve(Integer.parseInt(words[0]), Double.parseDouble(words[1]));
        }
    }
}
