// SPDX-License-Identifier: GPL-2.0

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

import scala.Tuple2;

/**
 * Sorts a text file of random integers with Spark. Usage: Sort FILE COUNT SEED PARTITIONS
 *
 * It writes the file, starts Spark and prints the versions. At each line on standard input it
 * sorts, and prints whether the output was the input in order.
 */
public final class Sort {
    /** Enough of a sequence to tell whether it is a sorted copy of another. */
    private static final class Digest implements Serializable {
        long count, sum, first, last;
        boolean sorted = true;

        void add(long value) {
            append(1, value, value, value);
        }

        void append(long moreCount, long moreSum, long moreFirst, long moreLast) {
            if (moreCount == 0)
                return;
            if (count == 0)
                first = moreFirst;
            else if (moreFirst < last)
                sorted = false;
            count += moreCount;
            sum += moreSum;
            last = moreLast;
        }
    }

    private static Digest generate(Path file, long count, long seed) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        Digest digest = new Digest();
        try (Writer writer = Files.newBufferedWriter(file)) {
            while (digest.count < count) {
                long value = random.nextLong();
                digest.add(value);
                writer.append(Long.toString(value)).append('\n');
            }
        }
        return digest;
    }

    private static Iterator<Digest> digest(Iterator<Tuple2<Long, Boolean>> partition) {
        Digest digest = new Digest();
        partition.forEachRemaining(pair -> digest.add(pair._1()));
        return List.of(digest).iterator();
    }

    private static boolean sortsRightly(JavaSparkContext spark, Path file, int parts, Digest input) {
        List<Digest> partitions = spark
            .textFile(file.toString(), parts)
            .mapToPair(line -> new Tuple2<>(Long.valueOf(line), true))
            .sortByKey()
            .mapPartitions(Sort::digest)
            .collect();
        Digest output = new Digest();
        for (Digest part : partitions) {
            output.sorted &= part.sorted;
            output.append(part.count, part.sum, part.first, part.last);
        }
        return output.sorted && output.count == input.count && output.sum == input.sum;
    }

    public static void main(String[] args) throws IOException {
        Path file = Path.of(args[0]);
        Digest input = generate(file, Long.parseLong(args[1]), Long.parseLong(args[2]));
        int parts = Integer.parseInt(args[3]);
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("sort"))) {
            System.out.println(spark.version() + " " + System.getProperty("java.runtime.version"));
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in));
            while (orders.readLine() != null)
                System.out.println(sortsRightly(spark, file, parts, input) ? "sorted" : "wrong");
        }
    }
}
