// The extension module hoist._native. python/hoist/_native.pyi documents it.

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hoist/driver/output.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/sharding/shardy_attributes.h"
#include "hoist/hlo/source_line.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/parser/text_printer.h"
#include "hoist/python/native/edits.h"
#include "hoist/python/native/handles.h"
#include "hoist/python/native/instruction_type.h"
#include "hoist/python/native/jobs.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/file.h"
#include "hoist/support/parallel.h"
#include "hoist/support/version.h"
#include "pybind11/pybind11.h"
#include "pybind11/stl.h"

namespace hoist::python {
namespace {

namespace py = pybind11;

py::list Texts(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(Text(text));
  return list;
}

py::list Instructions(const ModuleHandle& owner,
                      const std::vector<Instr>& instructions) {
  py::list list(instructions.size());
  for (Py_ssize_t i = 0; const Instr instr : instructions) {
    py::object item = instr ? py::cast(InstrHandle(owner, instr)) : py::none();
    PyList_SET_ITEM(list.ptr(), i++, item.release().ptr());
  }
  return list;
}

py::list Computations(const ModuleHandle& owner,
                      const std::vector<Computation>& computations) {
  py::list list;
  for (const Computation computation : computations)
    list.append(ComputationHandle(owner, computation));
  return list;
}

py::tuple Load(std::optional<std::string> bytes, const std::string& name,
               const std::string& module_name, bool verify) {
  std::vector<std::string> warnings;
  const LoadOptions options = {.module_name = module_name,
                               .warnings = &warnings};
  LoadedModule loaded =
      bytes
          ? ValueOrRaise(LoadModuleFromBytes(*std::move(bytes), name, options))
          : ValueOrRaise(LoadSubject(name, options)).loaded;
  if (verify) loaded = Verified(std::move(loaded), warnings);
  return py::make_tuple(
      std::make_shared<OwnedModule>(OwnedModule{std::move(loaded)}),
      Texts(warnings));
}

std::string Serialize(const ModuleHandle& owner, const std::string& path,
                      bool metadata, bool canonical_names) {
  return ValueOrRaise(
      SerializeModule(owner->module(), {.format = FileFormatOfPath(path),
                                        .metadata = metadata,
                                        .canonical_names = canonical_names}));
}

py::tuple RunRequest(const ModuleHandle& owner, const Request& request,
                     const py::dict& functions) {
  std::vector<PythonPass> passes;
  for (const auto& [name, function] : functions) {
    passes.emplace_back(py::cast<std::string>(name),
                        [call = function] { return py::cast<bool>(call()); });
  }
  const JobResult result = RunJob(owner, request, passes);
  return py::make_tuple(result.changed, Text(result.output),
                        Texts(result.warnings), Texts(result.notes));
}

int64_t LimitInBytes(const std::string& size) {
  const int64_t bytes = ValueOrRaise(ParseByteSize(size));
  if (bytes == 0) throw Error("the memory limit must be above 0");
  return bytes;
}

Request MakeRequest(const std::optional<std::string>& passes,
                    const std::optional<std::string>& platform,
                    const std::optional<std::string>& memory_limit,
                    const std::string& mesh, const std::string& stage,
                    bool json, bool check, bool strict) {
  Request request = {
      .verify = strict ? VerifyLevel::kStrict : VerifyLevel::kDefault,
      .passes = passes,
      .threads = CoreCount(),
      .check = check,
      .stage = ValueOrRaise(StageNamed(stage)),
      .json = json};
  if (platform) request.chip = *ValueOrRaise(FindChip(*platform));
  if (memory_limit) request.memory_limit = LimitInBytes(*memory_limit);
  request.mesh = mesh;
  return request;
}

void BindRequest(py::module_& scope) {
  py::class_<Request>(scope, "Request")
      .def(py::init(&MakeRequest), py::kw_only(),
           py::arg("passes") = py::none(), py::arg("platform") = py::none(),
           py::arg("memory_limit") = py::none(), py::arg("mesh") = "",
           py::arg("stage") = "hlo", py::arg("json") = false,
           py::arg("check") = false, py::arg("strict") = false);
}

void BindShape(py::module_& scope) {
  py::class_<Shape>(scope, "Shape")
      .def_property_readonly(
          "element_type",
          [](Shape shape) { return Text(ElementTypeName(shape.type())); })
      .def_property_readonly("dimensions",
                             [](Shape shape) {
                               return py::tuple(py::cast(std::vector<int64_t>(
                                   shape.dims().begin(), shape.dims().end())));
                             })
      .def_property_readonly(
          "elements",
          [](Shape shape) {
            return py::tuple(py::cast(std::vector<Shape>(
                shape.elements().begin(), shape.elements().end())));
          })
      .def_property_readonly("byte_size", &Shape::byte_size)
      .def(
          "__eq__", [](Shape a, Shape b) { return a == b; }, py::is_operator())
      .def("__hash__", &Shape::identity)
      .def("__repr__", &Shape::ToString);
}

template <typename Handle>
bool IsSame(const Handle& a, const Handle& b) {
  return a.owner == b.owner && a.id == b.id && a.is_live() == b.is_live();
}

template <typename Handle>
uint32_t HashOf(const Handle& handle) {
  return static_cast<uint32_t>(handle.id);
}

void BindInstruction(py::module_& scope) {
  using Self = const InstrHandle&;
  const py::object type = MakeInstructionType(scope.attr("StaleHandleError"));
  scope.attr("Instruction") = type;
  py::reinterpret_borrow<py::class_<InstrHandle>>(type)
      .def_property_readonly("is_live",
                             [](Self self) { return self.is_live(); })
      .def_property_readonly("shape",
                             [](Self self) { return self.get().shape(); })
      .def_property_readonly("parent",
                             [](Self self) {
                               return ComputationHandle(self.owner,
                                                        self.get().parent());
                             })
      .def_property_readonly(
          "operands",
          [](Self self) {
            return Instructions(self.owner, self.get().operands().ToVector());
          })
      .def_property_readonly("users",
                             [](Self self) {
                               return Instructions(self.owner,
                                                   self.get().users());
                             })
      .def_property_readonly("callees",
                             [](Self self) {
                               return Computations(self.owner,
                                                   self.get().callees());
                             })
      .def_property_readonly("dimensions",
                             [](Self self) {
                               const absl::Span<const int64_t> dimensions =
                                   self.get().dimensions();
                               return py::tuple(py::cast(std::vector<int64_t>(
                                   dimensions.begin(), dimensions.end())));
                             })
      .def_property_readonly("index",
                             [](Self self) {
                               const Instr instr = self.get();
                               return instr.is(Opcode::kParameter) ||
                                              instr.is(Opcode::kGetTupleElement)
                                          ? std::optional(instr.tuple_index())
                                          : std::nullopt;
                             })
      .def_property_readonly("literal",
                             [](Self self) {
                               const Literal* literal = self.get().literal();
                               return literal != nullptr
                                          ? std::optional(literal->ToString())
                                          : std::nullopt;
                             })
      .def_property_readonly(
          "sharding",
          [](Self self) {
            const Sharding sharding = self.get().sharding().in_hlo();
            return sharding ? std::optional(Text(sharding.text()))
                            : std::nullopt;
          })
      .def_property_readonly(
          "op_name",
          [](Self self) { return Text(self.get().metadata().op_name()); })
      .def_property_readonly(
          "source_line",
          [](Self self) { return Text(SourceLineOf(self.get()).ToString()); })
      .def_property_readonly("frontend_attributes",
                             [](Self self) {
                               py::dict all;
                               for (const auto& [key, value] :
                                    WrittenFrontendAttributes(self.get()))
                                 all[Text(key)] = Text(value);
                               return all;
                             })
      .def("set_frontend_attribute", SetFrontendAttribute, py::arg("key"),
           py::arg("value"))
      .def("set_operand", SetOperand, py::arg("slot"), py::arg("operand"))
      .def("replace_all_uses_with", ReplaceAllUses, py::arg("replacement"))
      .def("remove", Remove)
      .def("__eq__", IsSame<InstrHandle>, py::is_operator())
      .def("__hash__", HashOf<InstrHandle>)
      .def("__str__",
           [](Self self) { return Text(PrintInstruction(self.get())); })
      .def("__repr__", [](Self self) {
        return Text(absl::StrCat(
            "<Instruction ", self.is_live() ? self.get().name() : "(removed)",
            ">"));
      });
}

void BindComputation(py::module_& scope) {
  using Self = const ComputationHandle&;
  py::class_<ComputationHandle>(scope, "Computation")
      .def_property_readonly("is_live", &ComputationHandle::is_live)
      .def_property_readonly("name",
                             [](Self self) { return Text(self.get().name()); })
      .def_property(
          "root",
          [](Self self) { return InstrHandle(self.owner, self.get().root()); },
          SetRoot)
      .def_property_readonly("parameters",
                             [](Self self) {
                               return Instructions(self.owner,
                                                   self.get().parameters());
                             })
      .def_property_readonly("instructions",
                             [](Self self) {
                               return Instructions(self.owner,
                                                   self.get().instructions());
                             })
      .def_property_readonly("callers",
                             [](Self self) {
                               return Instructions(self.owner,
                                                   self.get().callers());
                             })
      .def(
          "add",
          [](Self self, const std::string& opcode,
             const std::vector<InstrHandle>& operands, const py::object& shape,
             const std::string& attributes) {
            return AddInstruction(
                self, opcode, operands,
                shape.is_none() ? std::nullopt
                                : std::optional<std::string>(py::str(shape)),
                attributes);
          },
          py::arg("opcode"), py::arg("operands") = py::tuple(),
          py::arg("shape") = py::none(), py::arg("attributes") = "")
      .def("add_constant", AddConstant, py::arg("literal"))
      .def("__eq__", IsSame<ComputationHandle>, py::is_operator())
      .def("__hash__", HashOf<ComputationHandle>)
      .def("__str__",
           [](Self self) { return Text(PrintComputation(self.get())); })
      .def("__repr__", [](Self self) {
        return Text(absl::StrCat(
            "<Computation ", self.is_live() ? self.get().name() : "(removed)",
            ">"));
      });
}

void BindModule(py::module_& scope) {
  using Self = const ModuleHandle&;
  py::class_<OwnedModule, ModuleHandle>(scope, "Module")
      .def_property_readonly(
          "name", [](Self self) { return Text(self->module().name()); })
      .def_property_readonly("entry",
                             [](Self self) {
                               return ComputationHandle(self,
                                                        self->module().entry());
                             })
      .def_property_readonly("computations",
                             [](Self self) {
                               return Computations(
                                   self, self->module().computations());
                             })
      .def_property_readonly(
          "instruction_count",
          [](Self self) { return self->module().instruction_count(); })
      .def("find",
           [](Self self, const std::string& name) {
             const Instr instr = self->module().FindInstruction(name);
             return instr ? std::optional(InstrHandle(self, instr))
                          : std::nullopt;
           })
      .def("copy",
           [](Self self) { return std::make_shared<OwnedModule>(*self); })
      .def("to_proto",
           [](Self self) {
             return py::bytes(Serialize(self, ".pb", true, false));
           })
      .def("to_text",
           [](Self self, const std::string& path, bool metadata,
              bool canonical_names) {
             return Text(Serialize(self, path, metadata, canonical_names));
           })
      .def("save",
           [](Self self, const std::string& path) {
             RaiseIfError(WriteFile(path, Serialize(self, path, true, false)));
           })
      .def("run", RunRequest);
}

}  // namespace

PYBIND11_MODULE(_native, scope) {
  const auto& error = py::register_exception<Error>(scope, "Error");
  py::register_exception<StaleHandleError>(scope, "StaleHandleError",
                                           error.ptr());
  scope.attr("version") = kVersion;
  BindRequest(scope);
  BindShape(scope);
  BindInstruction(scope);
  BindComputation(scope);
  BindModule(scope);
  scope.def("load", Load);
  scope.def("limit_in_bytes", LimitInBytes);
  scope.def("usable_bytes", [](const std::string& platform) {
    return ValueOrRaise(FindChip(platform))->usable_bytes();
  });
}

}  // namespace hoist::python
