// A profiling workload: several threads serve requests, each of which follows
// one of a fixed set of routes through templated stages and ends in ordinary,
// heavily inlined container work.
//
// Usage: workload THREADS CPU_MILLISECONDS_PER_THREAD
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace app
{

constexpr int kStages = 48, kRoutes = 1024, kMinDepth = 10, kMaxDepth = 32;

struct Random {
	uint64_t state;
	uint32_t operator()()
	{
		state = state * 6364136223846793005u + 1442695040888963407u;
		return state >> 33;
	}
};

struct Request {
	Random route, data;
	int depth;
};

template <int N> struct Key {
	uint32_t value;
	bool operator<(Key other) const
	{
		return (value ^ N) < (other.value ^ N);
	}
};

template <int N> uint64_t work(Random &random)
{
	if constexpr (N % 3 == 0) {
		std::vector<Key<N>> keys(256);
		std::generate(keys.begin(), keys.end(), [&] { return Key<N>{ random() }; });
		std::sort(keys.begin(), keys.end());
		return keys[N].value;
	} else if constexpr (N % 3 == 1) {
		std::map<Key<N>, int> counts;
		for (int i = 0; i < 128; i++)
			counts[{ random() % 64 }]++;
		return counts.size();
	} else {
		std::string text;
		for (int i = 0; i < 256; i++)
			text += std::to_string(random() % (N * 1000));
		return std::hash<std::string>{}(text);
	}
}

uint64_t dispatch(Request &request);

template <int N> struct Stage {
	// The multiplication keeps the call from becoming a tail call.
	static uint64_t run(Request &request)
	{
		return (N + 2) * (--request.depth ? dispatch(request) : work<N % 18>(request.data));
	}
};

template <int... N> constexpr auto stage_table(std::integer_sequence<int, N...>)
{
	return std::array{ &Stage<N>::run... };
}

uint64_t dispatch(Request &request)
{
	static constexpr auto stages = stage_table(std::make_integer_sequence<int, kStages>{});
	return stages[request.route() % kStages](request);
}

long thread_cpu_ms()
{
	timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void serve(uint64_t seed, long cpu_ms)
{
	Random random{ seed };
	volatile uint64_t sink;
	while (thread_cpu_ms() < cpu_ms) {
		for (int i = 0; i < 100; i++) {
			// A product of two draws makes some routes hot and most cold.
			uint64_t route = (random() % kRoutes) * (random() % kRoutes) / kRoutes;
			int depth = kMinDepth + route % (kMaxDepth - kMinDepth + 1);
			Request request{ { route }, { random() }, depth };
			sink = dispatch(request);
		}
	}
	(void)sink;
}

} // namespace app

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: %s THREADS CPU_MILLISECONDS_PER_THREAD\n", argv[0]);
		return 2;
	}
	std::vector<std::thread> threads;
	for (int i = 0; i < atoi(argv[1]); i++)
		threads.emplace_back(app::serve, i + 1, atol(argv[2]));
	for (auto &thread : threads)
		thread.join();
}
