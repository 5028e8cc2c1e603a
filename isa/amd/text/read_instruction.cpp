#include "isa/amd/text/read_instruction.h"

#include <algorithm>
#include <utility>

#include "isa/amd/machine/syntax.h"

namespace kiln::amd::text {
namespace {

constexpr uint32_t kLongestTuple = 16;

/// Null if no row has the word.
template <typename Table>
const typename Table::value_type* find_word(const Table& table, std::string_view word) {
  const auto found = std::ranges::find(table, word, &Table::value_type::word);
  return found == table.end() ? nullptr : &*found;
}

std::optional<Bank> take_bank(std::string_view& word) {
  if (remove_prefix(word, "s")) return Bank::Scalar;
  return remove_prefix(word, "v") ? std::optional(Bank::Vector) : std::nullopt;
}

bool starts_with_digit(std::string_view word) { return !word.empty() && word[0] >= '0' && word[0] <= '9'; }

/// Such as `u8@2`: an unsigned byte, from byte 2 on.
Part to_part(const Line& line, std::string_view word) {
  const std::string_view first = split_off(word, '@').value_or("0");
  if (word != "u8" && word != "i8" && word != "u16" && word != "i16") line.fail_on(word, "u8, i8, u16 or i16");
  Part part;
  part.bytes = word.ends_with('8') ? 1 : 2;
  part.first_byte = line.number(first, 4 - part.bytes);
  part.is_signed = word[0] == 'i';
  return part;
}

/// Reads the words that stand for parts of the immediate. Returns false for any other.
bool read_immediate(Line& line, std::string_view word, const enc::Chip& chip, Instr& instr) {
  if (instr.is(Pseudo::Barrier)) {
    const syntax::Name* duty = find_word(syntax::kBarrierDuties, word);
    if (duty != nullptr) instr.immediate |= static_cast<int32_t>(duty->value);
    return duty != nullptr;
  }
  if (instr.is(Opcode::s_waitcnt_depctr)) {
    const syntax::Name* dependency = find_word(syntax::kDependencies, word);
    if (dependency != nullptr) instr.immediate &= ~static_cast<int32_t>(dependency->value);
    return dependency != nullptr;
  }
  if (instr.is(Opcode::s_waitcnt)) {
    const syntax::Count* count = find_word(syntax::kWaitCounts, word);
    if (count == nullptr) return false;
    enc::WaitCounts counts = enc::unpack_waitcnt(chip, instr.immediate);
    counts.*count->member = line.number(line.value(), UINT8_MAX);
    instr.immediate = enc::pack_waitcnt(chip, counts);
    return true;
  }
  if (word == "dpp" && instr.info().unit == enc::Unit::Valu) instr.marks |= mark::kDpp;
  if (word != syntax::immediate_word(instr) || instr.info().has(enc::kBranch)) return false;
  instr.immediate = static_cast<int32_t>(line.number(line.value()));
  return true;
}

}  // namespace

uint32_t InstructionReader::block_number(const Line& line, std::string_view word) const {
  if (!word.starts_with('b')) line.fail_on(word, "a block");
  return line.number(word.substr(1), most_names_);
}

std::optional<Operand> InstructionReader::to_register(const Line& line, std::string_view word) const {
  if (const auto* mask = find_word(syntax::kMaskRegisters, word))
    return Operand::fixed(mask->value, program_.mask_size());
  if (const auto* named = find_word(syntax::kWordRegisters, word)) return Operand::fixed(named->value);
  if (remove_prefix(word, "wave")) return Operand::fixed(kWholeWaveVgprs + line.number(word, 3), 1, Bank::Vector);
  const std::optional<Bank> bank = take_bank(word);
  if (!bank) return {};
  if (remove_prefix(word, "slot")) return Operand::fixed(kFirstSlot + line.number(word, kMostSlots), 1, *bank);
  const uint32_t highest = *bank == Bank::Vector ? 255 : enc::code::kExecHi;
  if (starts_with_digit(word)) return Operand::fixed(first_register(*bank) + line.number(word, highest), 1, *bank);
  if (!remove_prefix(word, "[") || !word.ends_with(']')) return {};
  word.remove_suffix(1);
  const uint32_t last = line.number(split_off(word, ':').value_or(""), highest);
  const uint32_t first = line.number(word, last);
  if (last - first >= kLongestTuple) line.fail("a tuple has at most 16 registers");
  return Operand::fixed(first_register(*bank) + first, last - first + 1, *bank);
}

/// `word` follows the percent sign: `s4x2:s[0:1]`.
Operand InstructionReader::to_temp(const Line& line, std::string_view word) {
  const std::optional<std::string_view> place = split_off(word, ':');
  const std::optional<Bank> bank = take_bank(word);
  if (!bank) line.fail("a temporary starts with %s or %v");
  const uint32_t size = line.number(split_off(word, 'x').value_or("1"), *bank == Bank::Vector ? 1 : kLongestTuple);
  if (size == 0) line.fail("a temporary has at least one word");
  Operand temp{line.number(word, most_names_), kNowhere, static_cast<uint8_t>(size), Operand::Kind::Temp, *bank};
  while (temp.id >= program_.temps.size()) program_.temps.push_back({});
  is_named_.resize(program_.temps.size());
  TempInfo& known = program_.temps[temp.id];
  if (!is_named_[temp.id]) known = {temp.size, temp.bank};
  is_named_[temp.id] = true;
  if (known.size != temp.size || known.bank != temp.bank) line.fail("this number has another bank or size elsewhere");
  if (!place) return temp;
  const std::optional<Operand> at = to_register(line, *place);
  if (!at || at->bank != temp.bank) line.fail_on(*place, "a register of the temporary's bank");
  temp.location = at->location;
  if (is_slot(temp.location)) temp.kind = Operand::Kind::Slot;
  return temp;
}

Operand InstructionReader::to_operand(const Line& line, std::string_view word) {
  if (word == "_") return {};
  if (remove_prefix(word, "%")) return to_temp(line, word);
  if (starts_with_digit(word) || word.starts_with('-')) {
    const bool is_long = word.ends_with('L');
    return Operand::constant(line.number(word.substr(0, word.size() - (is_long ? 1 : 0))), is_long ? 2 : 1);
  }
  const std::optional<Operand> fixed = to_register(line, word);
  if (!fixed) line.fail_on(word, "an operand");
  return *fixed;
}

std::vector<Operand> InstructionReader::read_operands(Line& line) {
  std::vector<Operand> operands;
  bool continues = false;
  do {
    std::string_view word = line.word();
    const bool dies = word.ends_with('!');
    if (dies) word.remove_suffix(1);
    Operand operand = to_operand(line, word);
    operand.dies = dies;
    // A range of VGPRs is short for a group, since an operand in that bank is always one register.
    const uint32_t members = operand.bank == Bank::Vector ? std::exchange(operand.size, 1) : 1;
    for (uint32_t n = 0; n < members; ++n, ++operand.location) {
      operand.continues = continues || n != 0;
      operands.push_back(operand);
    }
    continues = line.eat('+');
  } while (continues || line.eat(','));
  return operands;
}

void InstructionReader::read_field(Line& line, Instr& instr) {
  const std::string_view word = line.word();
  if (read_immediate(line, word, *program_.chip, instr)) return;
  if (const syntax::Name* mark = find_word(syntax::kMarks, word)) {
    instr.marks |= mark->value;
  } else if (const syntax::Field* field = find_word(syntax::kFields, word)) {
    const uint32_t value = line.number(line.value());
    field->set(instr, value);
    if (field->get(instr) != value) line.fail("the value is too large for `" + std::string(word) + "`");
  } else if (word == "part0" || word == "part1") {
    instr.parts[word.back() - '0'] = to_part(line, line.value());
  } else if (word == "scope") {
    const std::string_view name = line.value();
    const syntax::Name* scope = find_word(syntax::kScopes, name);
    if (scope == nullptr) line.fail_on(name, "a scope");
    instr.scope = static_cast<Scope>(scope->value);
  } else if (word == "line") {
    std::string_view file = line.value();
    const uint32_t number = line.number(split_off(file, ':').value_or(""));
    instr.line = {line.number(file), number};
  } else if (word == "prefers_vcc" && instr.result_count != 0 && program_.results(instr)[0].is_temp(Bank::Scalar)) {
    program_.temps[program_.results(instr)[0].id].prefers_vcc = true;
  } else {
    line.fail_on(word, "a field of this instruction");
  }
}

Instr InstructionReader::read(Line& line) {
  std::vector<Operand> results;
  if (line.contains(" = ")) {
    results = read_operands(line);
    if (!line.eat('=')) line.fail("`=` must follow the results");
    if (results.size() > UINT8_MAX) line.fail("there are too many results");
  }
  const std::string_view name = line.word();
  const std::optional<Opcode> opcode = enc::find_opcode(name);
  const auto pseudo =
      static_cast<Pseudo>(opcode ? 0 : std::ranges::find(syntax::kPseudos, name) - syntax::kPseudos.begin());
  if (pseudo >= Pseudo::Label || pseudo == Pseudo::Nop) line.fail_on(name, "an opcode");
  if (opcode && !program_.chip->has(*opcode))
    line.fail(std::string(program_.chip->name) + " has no " + std::string(name));

  std::string_view first = line.peek();
  split_off(first, '!');
  const bool has_sources = first.find_first_of("%_-0123456789") == 0 || to_register(line, first);
  const std::vector<Operand> sources = has_sources ? read_operands(line) : std::vector<Operand>();
  Instr instr = program_.make(opcode.value_or(Opcode::s_nop), pseudo, results, sources);
  if (instr.info().has(enc::kBranch)) instr.immediate = static_cast<int32_t>(block_number(line, line.word()));
  // A wait starts as one for nothing, and each of its words adds to it.
  if (instr.is(Opcode::s_waitcnt)) instr.immediate = enc::pack_waitcnt(*program_.chip, {});
  if (instr.is(Opcode::s_waitcnt_depctr)) instr.immediate = UINT16_MAX;
  while (!line.at_end()) read_field(line, instr);
  return instr;
}

}  // namespace kiln::amd::text
