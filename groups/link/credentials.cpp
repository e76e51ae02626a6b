#include "grp/groups/credentials.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "groups/link/principal.hpp"

namespace grp {
namespace {

template <class T, auto Free>
using owned = std::unique_ptr<T, decltype([](T* x) { Free(x); })>;

using bio_ptr = owned<BIO, BIO_free>;
using key_ptr = owned<EVP_PKEY, EVP_PKEY_free>;
using certificate_ptr = owned<X509, X509_free>;

/// A certificate's organisational unit, for each role.
constexpr std::array role_names{"node", "client", "operator"};

/// Certificates are valid from a day ago, for hosts whose clocks lag.
constexpr long clock_allowance = 24 * 60 * 60;

template <class Result>
Result check(Result result) {
  if (result) return result;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error{std::string{"cannot make credentials: "} +
                           (reason != nullptr ? reason : "OpenSSL failed")};
}

bio_ptr reader(const std::string& pem) {
  return bio_ptr{check(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())))};
}

// Each is null if the text is damaged.

certificate_ptr read_certificate(const std::string& pem) {
  return certificate_ptr{PEM_read_bio_X509(reader(pem).get(), nullptr, nullptr, nullptr)};
}

key_ptr read_key(const std::string& pem) {
  return key_ptr{PEM_read_bio_PrivateKey(reader(pem).get(), nullptr, nullptr, nullptr)};
}

template <class Write>
std::string to_pem(Write write) {
  bio_ptr out{check(BIO_new(BIO_s_mem()))};
  check(write(out.get()));
  char* data = nullptr;
  auto size = BIO_get_mem_data(out.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

std::string to_pem(X509* x) {
  return to_pem([x](BIO* out) { return PEM_write_bio_X509(out, x); });
}

std::string to_pem(EVP_PKEY* x) {
  return to_pem(
      [x](BIO* out) { return PEM_write_bio_PrivateKey(out, x, nullptr, nullptr, 0, nullptr, nullptr); });
}

key_ptr generate_key() { return key_ptr{check(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"))}; }

void extend(X509* certificate, int kind, const char* value) {
  owned<X509_EXTENSION, X509_EXTENSION_free> extension{
      check(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value))};
  check(X509_add_ext(certificate, extension.get(), -1));
}

void add_subject(X509* certificate, int field, const char* text) {
  check(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                   reinterpret_cast<const unsigned char*>(text), -1, -1, 0));
}

certificate_ptr draft(const std::string& name, EVP_PKEY* key) {
  certificate_ptr result{check(X509_new())};
  owned<BIGNUM, BN_free> serial{check(BN_new())};
  check(BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY));
  check(BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(result.get())));
  check(X509_set_version(result.get(), X509_VERSION_3));
  check(X509_gmtime_adj(X509_getm_notBefore(result.get()), -clock_allowance));
  check(X509_set_pubkey(result.get(), key));
  add_subject(result.get(), NID_commonName, name.c_str());
  return result;
}

void sign(X509* certificate, X509* issuer, EVP_PKEY* issuer_key) {
  check(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)));
  check(X509_sign(certificate, issuer_key, nullptr));
}

}  // namespace

authority authority::generate(std::chrono::days validity) {
  auto key = generate_key();
  auto root = draft("grp authority", key.get());
  check(X509_time_adj_ex(X509_getm_notAfter(root.get()), static_cast<int>(validity.count()), 0, nullptr));
  extend(root.get(), NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  extend(root.get(), NID_key_usage, "critical,keyCertSign");
  sign(root.get(), root.get(), key.get());
  return {to_pem(root.get()), to_pem(key.get())};
}

credentials authority::issue(const std::string& name, role holder) const {
  auto root = check(read_certificate(certificate));
  auto root_key = check(read_key(private_key));
  auto key = generate_key();
  auto leaf = draft(name, key.get());
  add_subject(leaf.get(), NID_organizationalUnitName, role_names.at(static_cast<std::size_t>(holder)));
  check(X509_set1_notAfter(leaf.get(), X509_get0_notAfter(root.get())));
  extend(leaf.get(), NID_basic_constraints, "critical,CA:FALSE");
  sign(leaf.get(), root.get(), root_key.get());
  return {certificate, to_pem(leaf.get()), to_pem(key.get())};
}

detail::principal detail::principal_of(const X509* certificate) {
  auto field = [certificate](int kind) {
    char text[256] = "";
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), kind, text, sizeof text);
    return std::string{text};
  };
  auto known = std::find(role_names.begin(), role_names.end(), field(NID_organizationalUnitName));
  return {field(NID_commonName),
          known != role_names.end() ? static_cast<role>(known - role_names.begin()) : role::client};
}

detail::principal detail::principal_of(const credentials& identity) {
  return principal_of(check(read_certificate(identity.certificate)).get());
}

std::string detail::flaw_in(const credentials& identity) {
  auto root = read_certificate(identity.authority_certificate);
  auto leaf = read_certificate(identity.certificate);
  auto key = read_key(identity.private_key);
  if (!root || !leaf || !key) return "they are damaged";
  if (X509_check_private_key(leaf.get(), key.get()) != 1) return "the key is not that of the certificate";
  owned<X509_STORE, X509_STORE_free> trusted{check(X509_STORE_new())};
  owned<X509_STORE_CTX, X509_STORE_CTX_free> chain{check(X509_STORE_CTX_new())};
  check(X509_STORE_add_cert(trusted.get(), root.get()));
  check(X509_STORE_CTX_init(chain.get(), trusted.get(), leaf.get(), nullptr));
  if (X509_verify_cert(chain.get()) == 1) return {};
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain.get()));
}

}  // namespace grp
