// The energies and the losses, on tensors.
#include <ccosil/energy/energy.h>
#include <ccosil/energy/loss.h>
#include <ccosil/energy/precomputed.h>
#include <ccosil/objectives/objectives.h>

#include "common.h"

namespace ccosil::python {
namespace {

using torch::Tensor;
using OptionalTensor = std::optional<Tensor>;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

/// The similarity of rows that are embedded already.
SimilarityPtr create_plain_metric(const Tensor& rows, const std::string& distance,
                                  const std::string& profile) {
  require(rows.dim() == 2, "the embeddings must have shape [rows, dimensions], got {}",
          rows.sizes());
  return make_metric(std::make_shared<IdentityEmbedding>(rows.size(1)),
                     {.distance = parse_choice<Distance>(distance, "distance"),
                      .profile = parse_choice<Profile>(profile, "profile")});
}

void bind_energy(py::module_& module, const char* name,
                 Tensor (*energy)(Similarity&, const Tensor&, const CaseBase&,
                                  const QueryOptions&)) {
  module.def(
      name,
      [energy](const Tensor& queries, const Tensor& cases, const Tensor& labels,
               const OptionalTensor& left_out, const std::string& distance,
               const std::string& profile) {
        return energy(*create_plain_metric(cases, distance, profile), queries,
                      CaseBase(cases, labels), {.left_out = left_out.value_or(Tensor())});
      },
      ReleaseGil());
}

Step make_step(const Tensor& rows, const Tensor& labels, const OptionalTensor& cases,
               const OptionalTensor& case_labels) {
  return make_batch_step(rows, labels, cases.value_or(Tensor()), case_labels.value_or(Tensor()));
}

void bind_batch_losses(py::module_& module) {
  module.def(
      "compute_ccosil_loss",
      [](const Tensor& rows, const Tensor& labels, const OptionalTensor& cases,
         const OptionalTensor& case_labels, const std::string& distance, const std::string& profile,
         const std::string& energy, const std::string& loss, double margin) {
        const CcosilOptions options{parse_choice<EnergyKind>(energy, "energy"),
                                    parse_choice<LossKind>(loss, "loss"), margin};
        require(options.loss != LossKind::log,
                "the `loss` log has parameters of its own; call log_loss on the energies");
        return Ccosil(options).loss(*create_plain_metric(rows, distance, profile),
                                    make_step(rows, labels, cases, case_labels));
      },
      ReleaseGil());
  module.def(
      "compute_all_triplets_loss",
      [](const Tensor& rows, const Tensor& labels, const OptionalTensor& cases,
         const OptionalTensor& case_labels, const std::string& distance, const std::string& profile,
         double margin) {
        return AllTriplets(margin).loss(*create_plain_metric(rows, distance, profile),
                                        make_step(rows, labels, cases, case_labels));
      },
      ReleaseGil());
}

}  // namespace

void bind_energies(py::module_& module) {
  bind_energy(module, "coat_energy", coat_energy);
  bind_energy(module, "all_energy", all_energy);
  bind_energy(module, "reduced_energy", reduced_energy);
  bind_energy(module, "relative_energy", relative_energy);
  module.def("all_energy_from_similarities", all_energy_from_similarities, ReleaseGil());
  module.def(
      "reduced_energy_from_similarities",
      [](const Tensor& similarities, const Tensor& labels, const OptionalTensor& left_out) {
        return reduced_energy_from_similarities(similarities, labels, left_out.value_or(Tensor()));
      },
      ReleaseGil());
  module.def("energy_margin", energy_margin, ReleaseGil());
  module.def("mce_loss", mce_loss, ReleaseGil());
  module.def("hinge_loss", hinge_loss, ReleaseGil());
  module.def("log_loss", log_loss, ReleaseGil());
  bind_batch_losses(module);
}

}  // namespace ccosil::python
