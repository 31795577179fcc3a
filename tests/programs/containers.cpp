// Templates and a lambda, inlined many levels deep.
#include <algorithm>
#include <map>
#include <memory>
#include <sstream>
#include <unordered_map>
#include <vector>

namespace
{
struct Word {
	std::string text;
	int count;
};

std::vector<Word> count_words(const std::string &text)
{
	std::unordered_map<std::string, int> counts;
	std::vector<Word> words;
	std::istringstream input(text);

	for (std::string word; input >> word;)
		counts[word]++;
	for (const auto &[word, count] : counts)
		words.push_back({ word, count });
	return words;
}
} // namespace

int main(int argc, char **argv)
{
	auto words = count_words(argv[argc - 1]);
	std::map<int, std::shared_ptr<std::ostringstream>> lines;

	std::stable_sort(words.begin(), words.end(),
			 [](const Word &a, const Word &b) { return a.text < b.text; });
	for (const Word &word : words) {
		auto &line = lines[word.count];

		if (!line)
			line = std::make_shared<std::ostringstream>();
		*line << word.text << ' ';
	}
	return static_cast<int>(lines.size());
}
