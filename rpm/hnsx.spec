# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Debian's rpm lacks the macros that run CMake, strip and compress, so that is done by hand.
%global debug_package %{nil}

Name:           hnsx
Version:        1.0
Release:        1%{?dist}
Summary:        RDMA driver for HiSilicon RoCE and for any network interface
License:        GPL-2.0-only OR BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  cmake >= 3.22
BuildRequires:  gcc-c++ >= 11
BuildRequires:  ninja-build
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(librdmacm)

%global introduction %{expand:
hnsx drives HiSilicon's hip08 and hip09 RoCE devices, and has a software
engine that speaks RoCEv2 over any network interface.}
%global module_source %{_usrsrc}/%{name}-%{version}
%global service /usr/libexec/hnsx/service

%description %{introduction}

%package dkms
Summary:        RDMA driver for HiSilicon RoCE and for any network interface (DKMS)
BuildArch:      noarch
Requires:       dkms
Requires:       gcc-c++ >= 11
Requires:       make
Requires(post): dkms
Requires(preun): dkms
Recommends:     hnsx-utils
Recommends:     iproute
Recommends:     libhnsx

%description dkms %{introduction}

This package holds the source of the kernel modules, which DKMS builds for
Linux 6.1 and later, and hnsx@.service, which adds a link at boot.

%package -n libhnsx
Summary:        Verbs provider for hnsx RDMA devices
Requires:       (libibverbs%{?_isa} >= 39 with libibverbs%{?_isa} < 66)
Recommends:     hnsx-dkms

%description -n libhnsx %{introduction}

This package lets RDMA programs use those devices. The same library offers
the direct verbs: Dynamic Context Attachment and wide atomics.

%package -n libhnsx-devel
Summary:        Direct verbs for hnsx RDMA devices (development files)
Requires:       libhnsx%{?_isa} = %{version}-%{release}

%description -n libhnsx-devel %{introduction}

This package holds <infiniband/hnsxdv.h>, its manual pages and examples.

%package utils
Summary:        Diagnosis of hnsx RDMA devices
Requires:       libhnsx%{?_isa} = %{version}-%{release}

%description utils %{introduction}

This package holds hnsx-doctor, which checks a machine and the path to a
peer, and says what to mend.

%prep
%setup -q

%build
CFLAGS="%{optflags}" CXXFLAGS="%{optflags}" cmake -S provider -B build -G Ninja \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
  -DCMAKE_INSTALL_SO_NO_EXE=OFF -DCMAKE_INSTALL_DOCDIR=%{_docdir}/libhnsx-devel
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build --strip
gzip -9n %{buildroot}%{_mandir}/man*/*
scripts/copy-module-source %{buildroot}%{module_source}
sed 's/#MODULE_VERSION#/%{version}/' scripts/dkms.conf >%{buildroot}%{module_source}/dkms.conf
scripts/copy-service %{buildroot}

# After the old package has gone, so that it does not remove what this builds. DKMS says why it
# passes a kernel over, and that must not fail the installation.
%posttrans dkms
dkms add %{name}/%{version} || :
dkms install %{name}/%{version} || :
%{service} installed || :

%preun dkms
# Not on an upgrade: file systems may be mounted over the links.
if [ "$1" -eq 0 ]; then
  %{service} uninstalling || :
fi
dkms remove %{name}/%{version} --all || :

%post -n libhnsx -p /sbin/ldconfig

%postun -n libhnsx -p /sbin/ldconfig

%files dkms
%license LICENSE
%doc CHANGELOG.md CONTRIBUTING.md README.md docs
%{module_source}
/usr/lib/systemd/system/hnsx@.service
/usr/lib/udev/rules.d/90-hnsx.rules
%dir /usr/libexec/hnsx
%{service}

%files -n libhnsx
%license LICENSE
%doc README.md
%config(noreplace) %{_sysconfdir}/libibverbs.d/hnsx.driver
%{_libdir}/libhnsx.so.1
%{_libdir}/libibverbs/libhnsx-rdmav*.so

%files -n libhnsx-devel
%{_docdir}/libhnsx-devel
%{_includedir}/infiniband/hnsxdv.h
%{_libdir}/libhnsx.so
%{_libdir}/pkgconfig/libhnsx.pc
%{_mandir}/man*/hnsxdv*

%files utils
%{_bindir}/hnsx-doctor
%{_mandir}/man1/hnsx-doctor.1*

%changelog
* Sun Dec 27 2026 The hnsx maintainers <maintainers@hnsx.example> - 1.0-1
- The hnsx kernel modules, their libibverbs provider, and libhnsx.
