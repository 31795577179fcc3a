/* Spends a moment in one method, which the JVM compiles. */
public class Hot {
	static int hotLoop(int count) {
		int sum = 0;
		for (int i = 0; i < count; i++)
			sum = sum * 31 + i % 7;
		return sum;
	}

	public static void main(String[] arguments) {
		int sum = 0;
		for (int i = 0; i < 10000; i++)
			sum ^= hotLoop(10000 + i % 2);
		System.out.println(ProcessHandle.current().pid() + " " + sum);
	}
}
