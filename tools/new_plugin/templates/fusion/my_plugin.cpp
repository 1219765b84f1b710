#include <plait/fusion.hpp>
#include <plait/plugin.hpp>

namespace {

using namespace plait;

/// An iterated update with all measurements at once. Change how fuse() weighs them to make a policy of your own.
class JointUpdate final : public FusionPolicy {
 public:
  void declare(Declaration& declaration) override {
    FusionPolicy::declare(declaration);
    declaration.parameter("max_iterations", max_iterations_, "The most steps in one frame.").between(1, 100);
    declaration.parameter("tolerance", tolerance_, "A step this short is the last.").in("rad and m").between(0, 1);
  }

  void fuse(Update& update) override {
    for (int iteration = 0; iteration < max_iterations_; ++iteration) {
      Information sum = update.nothing();
      bool settled = true;
      for (const auto* list : {&measurements(), &ungated()}) {
        for (Measurement* measurement : *list) {
          if (update.associate(*measurement) == Association::kCoarse) settled = false;
          for (const Form& form : update.linearize(*measurement)) sum.add(form, form.quality);
        }
      }
      if (update.step(sum).norm() < tolerance_ && settled) break;
    }
    update.conclude();
  }

 private:
  int max_iterations_ = 5;
  double tolerance_ = 1e-4;
};

}  // namespace

PLAIT_PLUGIN(JointUpdate, "my_plugin", "One iterated update with all measurements.")
