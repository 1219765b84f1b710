#include <iostream>
#include <plait/installation.hpp>
#include <plait/testkit/checks.hpp>

using namespace plait;

int main() {
  // On linear Gaussian problems it finds the exact posterior, and its covariance is honest.
  // A policy that gives up information on purpose takes check_conservative_policy instead.
  const testkit::Problems problems =
      testkit::check_policy([] { return std::unique_ptr<Node>(load_plugin("my_plugin").create()); });

  for (const std::string& problem : problems) std::cerr << problem << '\n';
  return problems.empty() ? 0 : 1;
}
