function M = to_tensor_toolbox(path)
% A CP or Tucker model in MATLAB's Tensor Toolbox: full(to_tensor_toolbox('model.mat')).
% Write the model with -o model.mat. Tenfold's mode n is MATLAB's n + 1.
model = load(path);
if isfield(model, 'scale')
    warning('the data are offset + scale .* this model, with those arrays of its file');
end
order = sum(strncmp(fieldnames(model), 'factor_', 7));
factors = arrayfun(@(n) double(model.(sprintf('factor_%d', n))), 0:order - 1, 'UniformOutput', false);
if isfield(model, 'weights')
    M = ktensor(model.weights(:), factors);
else
    ranks = cellfun(@(factor) size(factor, 2), factors);  % MATLAB drops a core's trailing ones
    M = ttensor(tensor(double(model.core), ranks), factors);
end
end
