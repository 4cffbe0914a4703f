% Everyday transforms in Octave. Each line of output is a number that depends on a whole result.
randn("state", 1);
function show(y)
  printf("answer %.15g\n", norm(double(y(:)) .* cos(1:numel(y))'));
end

speech = randn(480000, 1);
for i = 1:20, spectra = fft(reshape(speech, 960, [])); end
show(spectra);
taps = randn(501, 1);
for i = 1:20, filtered = fftfilt(taps, speech, 4096); end
show(filtered);
for i = 1:20, product = fftconv(speech(1:100000), speech(1:30000)); end
show(product);

picture = randn(768, 1024);
for i = 1:20, blurred = real(ifft2(fft2(picture) ./ (1:1024))); end
show(blurred);

field = complex(randn(96, 96, 96), randn(96, 96, 96));
for i = 1:20, field = ifftn(fftn(field) * 1i); end
show(field);

pulse = complex(sech(linspace(-20, 20, 4096)'), 0);
dispersion = exp(-0.0005i * fftshift(linspace(-30, 30, 4096))' .^ 2);
for i = 1:5000, pulse = ifft(dispersion .* fft(pulse)); end
show(pulse);
